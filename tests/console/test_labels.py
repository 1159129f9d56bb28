"""The Chinese tables against the pages' own source. These need no browser."""

import re
from pathlib import Path

from afterlog.projections.extraction.model import ATTRIBUTES
from afterlog.services import console

SCRIPTS = Path(console.__file__).parent / "static" / "js"


def table(name):
    source = (SCRIPTS / "labels" / name).read_text(encoding="utf-8")
    return dict(re.findall(r'^  "?([^"\n]+)"?:\s+"(.+)",$', source, re.MULTILINE))


def test_every_label_is_translated_with_its_placeholders():
    source = "".join(path.read_text(encoding="utf-8") for path in SCRIPTS.rglob("*.js"))
    used = re.findall(r'\b(?:t\(|counted\([^"]+"[^"]+",)\s*"([^"]+)"', source)
    chinese = table("zh.js")
    assert len(used) > 300 and set(used) == set(chinese)
    for english, translated in chinese.items():
        assert set(re.findall(r"{\w+}", english)) == set(re.findall(r"{\w+}", translated))


def test_every_built_in_attribute_is_translated():
    assert ATTRIBUTES.keys() - table("zh-terms.js").keys() == set()
