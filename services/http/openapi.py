"""The OpenAPI document, made from the calls' own models."""

import inspect
from collections.abc import Collection
from importlib.metadata import version
from typing import Any

from pydantic import BaseModel, ConfigDict
from pydantic.json_schema import JsonSchemaMode, models_json_schema

from afterlog.api.base import Call
from afterlog.api.protocol import (
    BACKUP_ROUTE,
    PROBLEM_TYPE,
    TENANT_HEADER,
    is_job,
    is_quick,
    route_of,
)
from afterlog.services.core.authorization import GRANTS

Json = dict[str, Any]

_TENANT = {
    "name": TENANT_HEADER,
    "in": "header",
    "description": "The tenant that the operator acts for, percent-encoded. A key has its own.",
    "schema": {"type": "string"},
}
_BACKUP = {
    "operationId": "admin.backup",
    "summary": "The whole store as a backup file.",
    "description": "For: operator.",
    "tags": ["admin"],
    "responses": {"200": {"description": "The file.", "content": {"application/octet-stream": {}}}},
}


class Problem(BaseModel):
    """An error, as in RFC 9457. Some have more members, such as `needed`."""

    model_config = ConfigDict(extra="allow")

    type: str
    title: str
    status: int
    detail: str
    code: str


def document(calls: Collection[type[Call[Any]]]) -> Json:
    models: list[tuple[type[BaseModel], JsonSchemaMode]] = [(Problem, "serialization")]
    for call in calls:
        models += [(call, "validation"), (call.result, "serialization")]
    refs, schemas = models_json_schema(models, ref_template="#/components/schemas/{model}")
    failure = _content("An error.", refs[Problem, "serialization"], PROBLEM_TYPE)
    paths = {
        route_of(call): _operation(
            call, refs[call, "validation"], refs[call.result, "serialization"], failure
        )
        for call in calls
    }
    return {
        "openapi": "3.1.0",
        "info": {"title": "Afterlog", "version": version("afterlog")},
        "paths": {path: {"post": post} for path, post in (paths | {BACKUP_ROUTE: _BACKUP}).items()},
        "components": {
            "schemas": schemas["$defs"],
            "securitySchemes": {"key": {"type": "http", "scheme": "bearer"}},
        },
        "security": [{"key": []}, {}],
    }


def _operation(call: type[Call[Any]], given: Json, returned: Json, failure: Json) -> Json:
    summary, _, rest = inspect.cleandoc(call.__doc__ or call.name).partition("\n")
    roles = ", ".join(role for role, granted in GRANTS.items() if call.access in granted)
    body = _content("The call's arguments.", given)
    body["content"]["application/json"]["example"] = _example(call)
    return {
        "operationId": call.name,
        "summary": summary,
        "description": f"{rest}\n\nFor: {roles}.".strip(),
        "tags": [call.name.rpartition(".")[0] or "memory"],
        "parameters": [_TENANT],
        "requestBody": body,
        "responses": {"200": _content("The result.", returned), "default": failure},
        "x-repeatable": not is_job(call),
        "x-quick": is_quick(call),
    }


def _content(description: str, schema: Json, media_type: str = "application/json") -> Json:
    return {"description": description, "content": {media_type: {"schema": schema}}}


def _example(call: type[Call[Any]]) -> Json:
    """Only what must be given. Swagger's own example would fill in both user and subject."""
    message = {"role": "user", "content": "Where is my order?"}
    samples: Json = {"user": "mei", "messages": [message], "lines": [{"user": "mei", **message}]}
    return {
        name: samples.get(name, name)
        for name, field in call.model_fields.items()
        if field.is_required() or name == "user"
    }
