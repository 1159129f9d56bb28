"""Cuts a long text into passages, so that a detail anywhere in it can be found."""

import math
import re

MAX_PASSAGES = 64
"""Covers about 5,000 words in full. A longer text is sampled evenly, from its start to its end."""

MAX_QUERY_PASSAGES = 4

_TOKENS = 126
"""With the two marker tokens, the length that the MiniLM models were trained on."""

_OVERLAP = 16
_ROUGH_TOKEN = re.compile(r" ?(?:[A-Za-z\u00c0-\u052f]{1,6}|\d{1,2}|\S)")

_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|(?<=[。！？])|\n")
_SHORTEST_SENTENCE = 12
_LONGEST_TURN = 160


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


def sentences(text: str) -> list[str]:
    """Those of a chat turn that has several. A short one is joined to its neighbour.

    People drop facts in asides ("By the way, I moved"), which the vector of a whole turn drowns.
    """
    if len(text) > 10 * _LONGEST_TURN or _size(text) > _LONGEST_TURN:
        return []
    found = [""]
    for sentence in _SENTENCE_END.split(text):
        if _size(found[-1]) >= _SHORTEST_SENTENCE:
            found.append("")
        found[-1] = f"{found[-1]} {sentence}".strip()
    if _size(found[-1]) < _SHORTEST_SENTENCE:
        found[-2:] = [" ".join(found[-2:]).strip()]
    return found if len(found) > 1 else []


def _size(text: str) -> int:
    return len(_ROUGH_TOKEN.findall(text))
