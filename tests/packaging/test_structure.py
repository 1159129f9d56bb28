"""Rules of the source that neither mypy nor import-linter can hold."""

import ast
import re
from functools import cache
from pathlib import Path
from typing import get_args

from afterlog.projections.kinds import KINDS, Kind
from afterlog.streams.events import AnyEvent, Event, Note

ROOT = Path(__file__).parents[2]
SQL = re.compile(
    r"\b(SELECT|WHERE|INSERT|PRAGMA|(ORDER|GROUP) BY|(CREATE|ALTER|DROP) TABLE|SHOW TABLES)\b"
    r"|JSONExtract|:(String|U?Int\d+|Array\(\w+\))}"
)
RAW_CALL = re.compile(
    r"clickhouse\.(select\w*|command|insert)$|tables\.(table_of|clickhouse)$|^RowFilter$"
)
DRIVERS = {"redis", "clickhouse_connect", "chdb", "sqlite3"}


@cache
def nodes_of(folder):
    return [
        (path.relative_to(ROOT), node)
        for path in (ROOT / folder).rglob("*.py")
        if "extraction" not in path.parts
        for node in ast.walk(ast.parse(path.read_text()))
    ]


def places(is_wrong, *folders):
    return [f"{path}:{n.lineno}" for each in folders for path, n in nodes_of(each) if is_wrong(n)]


def test_only_the_stores_speak_to_a_database():
    def speaks(node):
        match node:
            case ast.Constant(value=str(text)):
                return SQL.search(text)
            case ast.Attribute(value=ast.Name() | ast.Attribute()):
                return RAW_CALL.search(ast.unparse(node))
            case ast.Call(func=ast.Name(id=name)):
                return RAW_CALL.search(name)
            case ast.Import(names=[ast.alias(name=name), *_]) | ast.ImportFrom(module=str(name)):
                return name.partition(".")[0] in DRIVERS

    assert not places(speaks, "services"), "Write the query in projections/stores."


def test_every_kind_of_fact_has_a_row():
    assert tuple(KINDS) == get_args(Kind)


def test_only_the_extraction_rules_compare_the_names_of_kinds():
    names = set(KINDS) - {"lesson", "state"}  # These are kinds of other things too.

    def compares(node):
        return (
            isinstance(node, ast.Compare)
            and ast.unparse(node.left).endswith("kind")
            and any(isinstance(n, ast.Constant) and n.value in names for n in ast.walk(node))
        )

    assert not places(compares, "projections", "services"), "Ask kind_of for the property meant."


def test_the_fold_is_checked_against_every_class_of_event():
    """mypy holds the fold to `AnyEvent`. All notes are filed alike, and any other needs a case."""

    def descendants(cls):
        return {each for child in cls.__subclasses__() for each in (child, *descendants(child))}

    ours = {cls for cls in descendants(Event) if cls.__module__.startswith("afterlog.")}
    assert ours - descendants(Note) == set(get_args(AnyEvent))


def test_the_image_can_serve_mcp():
    dockerfile = Path(__file__).parents[2] / "deploy/Dockerfile"
    (extras,) = re.findall(r"pip install .*'\.\[(.*)\]'", dockerfile.read_text())
    assert "mcp" in extras.split(",")
