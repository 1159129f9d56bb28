import os
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


def run(*command, **options):
    ran = subprocess.run(command, capture_output=True, encoding="utf-8", check=False, **options)
    assert ran.returncode == 0, ran.stdout + ran.stderr
    return ran.stdout


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    """Built from the sdist, in which the links to the source folders must have become files."""
    folder = tmp_path_factory.mktemp("dist")
    run(sys.executable, "-m", "build", "--outdir", folder, ROOT)
    return next(folder.glob("*.whl"))


def test_the_wheel_holds_all_the_code_under_one_name(wheel):
    sources = {
        Path(folder, name).relative_to(ROOT).as_posix()
        for folder, _, names in os.walk(ROOT / "afterlog", followlinks=True)
        for name in names
        if not name.startswith(".") and not name.endswith(".pyc")
    }
    with zipfile.ZipFile(wheel) as archive:
        packed = {name for name in archive.namelist() if ".dist-info/" not in name}
    assert {"afterlog/py.typed", "afterlog/streams/log/port.py"} <= sources
    assert packed == sources


def test_the_installed_wheel_runs_the_demo_outside_the_checkout(wheel, tmp_path):
    site = tmp_path / "site"
    run(sys.executable, "-m", "pip", "install", "--no-deps", "--no-index", "--target", site, wheel)
    variables = {"PYTHONPATH": str(site), "PYTHONUTF8": "1", "AFTERLOG_EMBEDDER": "none"}
    outside = {"cwd": tmp_path, "env": os.environ | variables}
    where = "import afterlog.services as services; print(services.__file__)"
    assert run(sys.executable, "-c", where, **outside).startswith(str(site))
    assert "checks passed" in run(site / "bin" / "afterlog", "demo", **outside)
