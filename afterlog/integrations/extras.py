"""Says what to install when an adapter's framework is missing."""

from collections.abc import Iterator
from contextlib import contextmanager

_PROJECT = "./clients/python" if __name__.startswith("afterlog_client.") else "."


@contextmanager
def needs(extra: str) -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(
            f"{error}. In Afterlog's folder, run: pip install '{_PROJECT}[{extra}]'",
            name=error.name,
        ) from error
