"""Cuts a long text into passages, so that a detail anywhere in it can be found."""

import math
import re

MAX_PASSAGES = 64
"""Covers about 5,000 words in full. A longer text is sampled evenly, from its start to its end."""

MAX_QUERY_PASSAGES = 4

_TOKENS = 126
"""With the two marker tokens, the length that the MiniLM models were trained on."""

_OVERLAP = 16
_ROUGH_TOKEN = re.compile(r"\s*(?:[A-Za-z\u00c0-\u052f]{1,6}|\d{1,2}|\S)")


def windows(tokens: int, most: int) -> list[slice]:
    """They overlap and have one length, so that no vector stands for a few leftover words."""
    if tokens <= _TOKENS:
        return [slice(0, tokens)] if tokens else []
    fresh = tokens - _OVERLAP
    count = min(most, math.ceil(fresh / (_TOKENS - _OVERLAP)))
    length = min(_TOKENS, math.ceil(fresh / count) + _OVERLAP)
    starts = (step * (tokens - length) // (count - 1) for step in range(count))
    return [slice(start, start + length) for start in starts]


def text_passages(text: str, most: int) -> list[str]:
    """For a model whose tokenizer is out of reach."""
    tokens = _ROUGH_TOKEN.findall(" ".join(text.split()))
    return ["".join(tokens[window]).strip() for window in windows(len(tokens), most)]
