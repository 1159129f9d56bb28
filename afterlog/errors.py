"""Every error that Afterlog raises on purpose. Each names its cause and, where it can, the cure."""

from typing import Any, ClassVar

__all__ = [
    "AfterlogError",
    "BudgetTooSmallError",
    "ConfigurationError",
    "ConflictError",
    "CorruptDataError",
    "FolderInUseError",
    "ForbiddenError",
    "InvalidInputError",
    "LimitExceededError",
    "NewerFormatError",
    "NotFoundError",
    "OverloadedError",
    "UnauthorizedError",
    "UnavailableError",
]


class AfterlogError(Exception):
    """The base of all Afterlog's errors."""

    code: ClassVar[str] = "error"
    """A stable name for programs, the same in Python, HTTP and the CLI's JSON."""

    @property
    def fields(self) -> dict[str, Any]:
        """What it holds besides its message. They cross HTTP, so each must be JSON."""
        return {name: value for name, value in vars(self).items() if not name.startswith("_")}


class InvalidInputError(AfterlogError, ValueError):
    """An argument or a message is malformed. Nothing of it was stored."""

    code = "invalid-input"


class LimitExceededError(InvalidInputError):
    """Something is larger than the documented limits allow."""

    code = "limit-exceeded"


class BudgetTooSmallError(InvalidInputError):
    """What a context must hold does not fit its budget."""

    code = "budget-too-small"

    def __init__(self, message: str, needed: int = 0) -> None:
        super().__init__(message)
        self.needed = needed


class NotFoundError(AfterlogError, LookupError):
    """No such receipt, fact or message, as far as this caller may see."""

    code = "not-found"


class ForbiddenError(AfterlogError):
    """The caller may not do this."""

    code = "forbidden"


class UnauthorizedError(ForbiddenError):
    """The API key or token is missing, unknown, expired or revoked."""

    code = "unauthorized"


class ConflictError(AfterlogError):
    """The call clashes with the current state of the store."""

    code = "conflict"


class ConfigurationError(AfterlogError):
    """A setting is wrong, or does not match the store."""

    code = "configuration"


class FolderInUseError(ConfigurationError):
    """An embedded store is held by another process, or this process holds another."""

    code = "folder-in-use"


class UnavailableError(AfterlogError):
    """A store cannot be reached or is catching up. The same call may succeed later."""

    code = "unavailable"


class OverloadedError(UnavailableError):
    """The tenant has more calls under way than its share of a server. Nothing was done."""

    code = "overloaded"


class CorruptDataError(AfterlogError):
    """Stored bytes are not what Afterlog wrote."""

    code = "corrupt-data"


class NewerFormatError(ConfigurationError):
    """Stored data was written by a later release than this one."""

    code = "newer-format"
