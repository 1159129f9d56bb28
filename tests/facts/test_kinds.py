"""All that is decided by a fact's kind stands in one table."""

import ast
from pathlib import Path
from typing import get_args

from afterlog.api.facts import Kind
from afterlog.projections.facts.kinds import KINDS

ROOT = Path(__file__).parents[2]
ALSO_KINDS_OF_OTHER_THINGS = {"lesson", "state"}


def test_every_kind_has_a_row():
    assert tuple(KINDS) == get_args(Kind)


def test_only_the_extraction_rules_compare_the_names_of_kinds():
    names = set(KINDS) - ALSO_KINDS_OF_OTHER_THINGS
    found = [
        f"{path.relative_to(ROOT)}:{node.lineno}"
        for folder in ("projections", "services")
        for path in (ROOT / folder).rglob("*.py")
        if "extraction" not in path.parts and "kind" in (source := path.read_text())
        for node in ast.walk(ast.parse(source))
        if isinstance(node, ast.Compare)
        and ast.unparse(node.left).endswith("kind")
        and any(isinstance(part, ast.Constant) and part.value in names for part in ast.walk(node))
    ]
    assert not found, "Ask `kind_of` for the property that is meant."
