"""Afterlog's speed beside its peers and beside bare baselines. See `__main__`."""
