"""The `afterlog` command. It speaks to a `Backend`, in the calls of `afterlog.api`."""
