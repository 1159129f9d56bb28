/** Python's errors, under the same names, with the same codes, and kinds of the same others. */

/** The base of all Afterlog's errors. */
export class AfterlogError extends Error {
  // Names are spelled out, since a bundler may shorten those of classes.
  override name = "AfterlogError";
  /** A stable name for programs, the same in Python, HTTP and the CLI's JSON. */
  code = "error";
}

/** An argument or a message is malformed. Nothing of it was stored. */
export class InvalidInputError extends AfterlogError {
  override name = "InvalidInputError";
  override code = "invalid-input";
}

/** Something is larger than the documented limits allow. */
export class LimitExceededError extends InvalidInputError {
  override name = "LimitExceededError";
  override code = "limit-exceeded";
}

/** What a context must hold does not fit its budget. */
export class BudgetTooSmallError extends InvalidInputError {
  override name = "BudgetTooSmallError";
  override code = "budget-too-small";
  /** A budget that would do. */
  needed = 0;
}

/** No such receipt, fact or message, as far as this caller may see. */
export class NotFoundError extends AfterlogError {
  override name = "NotFoundError";
  override code = "not-found";
}

/** The caller may not do this. */
export class ForbiddenError extends AfterlogError {
  override name = "ForbiddenError";
  override code = "forbidden";
}

/** The API key is missing or not valid. */
export class UnauthorizedError extends ForbiddenError {
  override name = "UnauthorizedError";
  override code = "unauthorized";
}

/** The call clashes with the current state of the store. */
export class ConflictError extends AfterlogError {
  override name = "ConflictError";
  override code = "conflict";
}

/** A setting is wrong, or does not match the store. */
export class ConfigurationError extends AfterlogError {
  override name = "ConfigurationError";
  override code = "configuration";
}

/** An embedded store is held by another process. */
export class FolderInUseError extends ConfigurationError {
  override name = "FolderInUseError";
  override code = "folder-in-use";
}

/** Stored data was written by a later release than the server's. */
export class NewerFormatError extends ConfigurationError {
  override name = "NewerFormatError";
  override code = "newer-format";
}

/** A store cannot be reached or is catching up. The same call may succeed later. */
export class UnavailableError extends AfterlogError {
  override name = "UnavailableError";
  override code = "unavailable";
}

/** The tenant has more calls under way than its share of a server. Nothing was done. */
export class OverloadedError extends UnavailableError {
  override name = "OverloadedError";
  override code = "overloaded";
}

/** Stored bytes are not what Afterlog wrote. */
export class CorruptDataError extends AfterlogError {
  override name = "CorruptDataError";
  override code = "corrupt-data";
}
