"""Runs each page's `python` and `sh test` blocks, in order, in a fresh folder."""

import re
from pathlib import Path

import pytest

from tests.docs.runner import run

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").rglob("*.md"))]
BLOCK = re.compile(r"^```(python|sh test)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
LINK = re.compile(r"\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)")


def name_of(page):
    return str(page.relative_to(ROOT))


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


EXAMPLES = [
    pytest.param(blocks, id=f"{name_of(page)}-{number}")
    for page in PAGES
    for number, part in enumerate(page.read_text().split("<!-- fresh folder -->"), 1)
    if (blocks := BLOCK.findall(part))
]


@pytest.mark.parametrize("blocks", EXAMPLES)
def test_the_examples_run(blocks, tmp_path):
    code, output = run(blocks, tmp_path)
    assert code == 0, output


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_the_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(), flags=re.DOTALL)
    for file, anchor in LINK.findall(prose):
        target = page.parent / file if file else page
        assert target.exists(), file
        assert not anchor or anchor in anchors_of(target), f"{file}#{anchor}"
