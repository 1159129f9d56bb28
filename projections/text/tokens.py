"""Counting text in the units that budgets are set in."""

from collections.abc import Callable
from functools import cache

from afterlog.streams.errors import InvalidInputError

DEFAULT_TOKENIZER = "o200k_base"
TOKENIZERS = (DEFAULT_TOKENIZER, "cl100k_base", "characters")


def token_counter(name: str = DEFAULT_TOKENIZER) -> Callable[[str], int]:
    """An exact, thread-safe counter that takes any string. `<|endoftext|>` is ordinary text."""
    if name not in TOKENIZERS:
        raise InvalidInputError(f"Unknown tokenizer {name!r}. Use one of: {', '.join(TOKENIZERS)}.")
    return len if name == "characters" else _bpe_counter(name)


@cache
def _bpe_counter(name: str) -> Callable[[str], int]:
    # The package's public Encoding refuses long texts, and builds a second copy of the vocabulary
    # that counting does not need. The Rust tokenizer under it has no limit and takes linear time.
    from bpe_openai._bindings import tokenizer_for_encoding

    tokenizer = tokenizer_for_encoding(name)

    def count(text: str) -> int:
        try:
            return int(tokenizer.count(text))
        except UnicodeEncodeError:
            return int(tokenizer.count(_without_lone_surrogates(text)))

    return count


def _without_lone_surrogates(text: str) -> str:
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
