"""What server and client agree on: routes, headers, pages, and errors as RFC 9457 problems."""

import importlib
import pkgutil
from http import HTTPStatus
from ipaddress import ip_address
from typing import Any
from urllib.parse import urlsplit

from afterlog import api, errors
from afterlog.api.base import Access, Call
from afterlog.api.feedback import Enrich
from afterlog.errors import AfterlogError

TENANT_HEADER = "Afterlog-Tenant"
"""Percent-encoded UTF-8."""
PROBLEM_TYPE = "application/problem+json"
BACKUP_ROUTE = "/v1/admin/backup"
DEFAULT_PAGE = 1000
LARGEST_PAGE = 10_000

_STATUSES: dict[type[AfterlogError], int] = {
    errors.InvalidInputError: 400,
    errors.UnauthorizedError: 401,
    errors.ForbiddenError: 403,
    errors.NotFoundError: 404,
    errors.ConflictError: 409,
    errors.ConfigurationError: 409,
    errors.LimitExceededError: 413,
    errors.BudgetTooSmallError: 422,
    errors.OverloadedError: 429,
    errors.UnavailableError: 503,
    AfterlogError: 500,
    errors.NewerFormatError: 500,
}
_STANDARD_MEMBERS = {"type", "title", "status", "detail", "instance", "code"}


def is_loopback(host: str) -> bool:
    """Goes by the name alone: any other name could be pointed at this machine by its owner."""
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def is_local_and_plain(url: str) -> bool:
    """A proxy would be shown keys and texts that were meant for this machine, so none is used."""
    parts = urlsplit(url)
    return parts.scheme == "http" and is_loopback(parts.hostname or "")


def all_calls() -> list[type[Call[Any]]]:
    """Every call that is declared in this package, module by module."""
    names = (f"{api.__name__}.{found.name}" for found in pkgutil.iter_modules(api.__path__))
    return [
        each
        for module in map(importlib.import_module, names)
        for each in vars(module).values()
        if isinstance(each, type) and issubclass(each, Call)
        if "name" in vars(each) and each.__module__ == module.__name__
    ]


def route_of(call: type[Call[Any]]) -> str:
    return "/v1/" + call.name.replace(".", "/")


def is_paged(call: type[Call[Any]]) -> bool:
    given, returned = call.model_fields.keys(), call.result.model_fields.keys()
    return given >= {"limit", "cursor"} and returned >= {"items", "cursor"}


def is_job(call: type[Call[Any]]) -> bool:
    """It is on the whole store, has a timeout of its own, or waits for an LLM: never send twice."""
    return call.access is Access.OPERATE or "timeout" in call.model_fields or call is Enrich


def is_quick(call: type[Call[Any]]) -> bool:
    """Any other takes as long as it takes."""
    return call.access in (Access.READ, Access.WRITE) and not is_job(call)


def status_of(error: AfterlogError) -> int:
    return next(_STATUSES[kind] for kind in type(error).__mro__ if kind in _STATUSES)


def to_problem(error: AfterlogError, status: int) -> dict[str, Any]:
    return {
        **error.fields,
        "type": f"urn:afterlog:error:{error.code}",
        "title": HTTPStatus(status).phrase,
        "status": status,
        "detail": str(error),
        "code": error.code,
    }


def from_problem(problem: dict[str, Any], status: int) -> AfterlogError:
    """The error that the server raised, or for one of a later release, its nearest kind."""
    by_status = next((kind for kind, known in _STATUSES.items() if known == status), AfterlogError)
    kind = next((k for k in _kinds(AfterlogError) if k.code == problem["code"]), by_status)
    error = kind(problem.get("detail", ""))
    vars(error).update({name: problem[name] for name in problem.keys() - _STANDARD_MEMBERS})
    return error


def _kinds(base: type[AfterlogError]) -> list[type[AfterlogError]]:
    return [base, *(kind for child in base.__subclasses__() for kind in _kinds(child))]
