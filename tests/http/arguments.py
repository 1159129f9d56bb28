"""Valid arguments for any call, found from its schema."""

import itertools

import pytest

_TEXTS = ["x", "shared:x", "2026-01-01T00:00:00Z"]
_PLAIN = {"string": _TEXTS, "integer": [1], "number": [1], "boolean": [True], "null": []}


def valid_body(call, known):
    """With the fewest arguments, but for `user`. Values in `known` are tried first."""
    schema = call.model_json_schema()
    properties, definitions = schema["properties"], schema.get("$defs", {})
    needed = [name for name in properties if name in (*schema.get("required", ()), "user")]
    for extra in ([], *([name] for name in properties if name not in needed)):
        names = [*needed, *extra]
        choices = [
            [*([known[name]] if name in known else []), *_values(properties[name], definitions)]
            for name in names
        ]
        for values in itertools.product(*choices):
            try:
                call.model_validate(body := dict(zip(names, values, strict=True)))
            except ValueError:
                continue
            return body
    pytest.fail(f"Add valid arguments for {call.name} to `known`.")


def _values(schema, definitions):
    if "$ref" in schema:
        return _values(definitions[schema["$ref"].rpartition("/")[2]], definitions)
    if "anyOf" in schema:
        return [value for option in schema["anyOf"] for value in _values(option, definitions)]
    if "enum" in schema or "const" in schema:
        return schema.get("enum") or [schema["const"]]
    if schema.get("type") == "array":
        return [[value] for value in _values(schema.get("items", {}), definitions)]
    if schema.get("type") == "object":
        return _objects(schema, definitions)
    return _PLAIN.get(schema.get("type"), _TEXTS)


def _objects(schema, definitions):
    if "properties" in schema:
        fields = {name: schema["properties"][name] for name in schema.get("required", ())}
        return [{name: _values(field, definitions)[0] for name, field in fields.items()}]
    each = schema.get("additionalProperties")
    return [{"x": value} for value in _values(each if isinstance(each, dict) else {}, definitions)]
