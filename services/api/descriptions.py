"""Puts the docstring under each field into its model's JSON schema.

Pydantic can do that too, but it reads the source as each class is made, which costs every process
a second at its start. This reads it only when a schema is asked for.
"""

import ast
import inspect
import textwrap
from functools import cache
from itertools import pairwise
from typing import Any


def describe_fields(schema: dict[str, Any], model: type[Any]) -> None:
    for base in model.__mro__:
        for name, text in _docstrings(base).items():
            schema.get("properties", {}).get(name, {}).setdefault("description", text)


@cache
def _docstrings(model: type[Any]) -> dict[str, str]:
    if not model.__module__.startswith("afterlog.") or "[" in model.__name__:
        return {}  # A generic model's fields are declared in the base without the brackets.
    (definition,) = ast.parse(textwrap.dedent(inspect.getsource(model))).body
    assert isinstance(definition, ast.ClassDef)
    found = {}
    for pair in pairwise(definition.body):
        match pair:
            case ast.AnnAssign(target=ast.Name(id=name)), ast.Expr(ast.Constant(str(text))):
                found[name] = inspect.cleandoc(text)
    return found
