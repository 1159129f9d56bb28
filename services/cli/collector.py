"""A command owns its process, so unlike the library it may tune the garbage collector."""

import gc


def collect_less_often() -> None:
    """Rows hold no cycles, and at the default rate collecting takes a tenth of an import."""
    gc.set_threshold(50_000, 20, 20)
