"""Every error that Afterlog raises on purpose. All derive from AfterlogError."""

from afterlog.streams.errors import (
    AfterlogError,
    BudgetTooSmallError,
    ConfigurationError,
    ConflictError,
    CorruptDataError,
    FolderInUseError,
    ForbiddenError,
    InvalidInputError,
    LimitExceededError,
    NewerFormatError,
    NotFoundError,
    OverloadedError,
    UnauthorizedError,
    UnavailableError,
)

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
