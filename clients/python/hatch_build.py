"""Copies the client's share of `afterlog` into the build, with its imports renamed."""

import re
from pathlib import Path
from tempfile import TemporaryDirectory

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

SHARED = (
    *("__init__.py", "errors.py", "exports.py", "files.py", "memory.py", "py.typed"),
    *("api/*.py", "client/*.py", "integrations/**/*.py"),
    # Adapters mask a framework's state before they encode it, since a server cannot see into that.
    *("services/__init__.py", "services/masking/*.py"),
    *("projections/__init__.py", "projections/text/__init__.py", "projections/text/spoken.py"),
)
_IMPORT = re.compile(r"^(\s*(?:from|import) )afterlog\b", re.MULTILINE)


class SharedSource(BuildHookInterface):
    def initialize(self, version, build_data):
        self._copies = TemporaryDirectory()
        if Path(self.root, "PKG-INFO").exists():  # An sdist holds the copies already.
            return
        repository = Path(self.root).resolve().parents[1]
        build_data["force_include"][str(repository / "LICENSE")] = "afterlog_client/LICENSE"
        for pattern in SHARED:
            # Not through the links in afterlog/, which a checkout on Windows may lack.
            is_linked = pattern.startswith(("services/", "projections/"))
            folder = repository if is_linked else repository / "afterlog"
            for file in folder.glob(pattern):
                name = Path("afterlog_client", file.relative_to(folder))
                copy = Path(self._copies.name, name)
                copy.parent.mkdir(parents=True, exist_ok=True)
                source = _IMPORT.sub(r"\1afterlog_client", file.read_text(encoding="utf-8"))
                copy.write_text(source, encoding="utf-8")
                build_data["force_include"][str(copy)] = name.as_posix()

    def finalize(self, version, build_data, artifact_path):
        self._copies.cleanup()
