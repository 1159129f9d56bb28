"""One face on two versions of the tokenizers library.

Version 1 changed the interface, and sentence-transformers cannot be installed beside it.
"""

from collections.abc import Iterable
from pathlib import Path
from typing import Any


class Tokenizer:
    """Neither pads nor truncates, and takes "[SEP]" in a message for mere text."""

    def __init__(self, file: Path) -> None:
        import tokenizers

        loaded = tokenizers.Tokenizer.from_file(str(file))
        self._options: dict[str, Any] = {}
        if hasattr(loaded, "compile"):
            loaded = loaded.compile()
            self._options = {"encode_special_tokens": True, "padding": None, "truncation": None}
        else:
            loaded.no_padding()
            loaded.no_truncation()
            loaded.encode_special_tokens = True
        self._loaded = loaded
        self.markers: list[int] = list(loaded.encode("", **self._options).ids)
        """The tokens that open and close a passage."""

    def vocabulary(self) -> Iterable[str]:
        return list(self._loaded.get_vocab())

    def tokens(self, text: str) -> list[int]:
        return list(self._loaded.encode(text, add_special_tokens=False, **self._options).ids)
