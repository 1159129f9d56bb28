"""Pure folds of the log, and the stores that hold their results."""
