"""The index by which a row is found from an identifier in it, however that is spelled.

A key is coarse: two spellings of one identifier share it, and so may two identifiers. It is the
last seven digits where there are four or more, and otherwise the ASCII letters and digits. The
index lives inside each table's own parts, so an erasure that rewrites them takes its keys too.
"""

import re
import unicodedata

_LOOKED_AT = 4000


def _keys_of(text: str) -> str:
    """`text` may be JSON, and each name and value in it gives a key."""
    folded = f"lower(normalizeUTF8NFKC(leftUTF8({text}, {_LOOKED_AT})))"
    tokens = f"""extractAll(replaceRegexpAll({folded}, '[^0-9a-z",:]+', ''), '[0-9a-z]+')"""
    digits = "replaceRegexpAll(token, '[a-z]+', '')"
    return f"arrayMap(token -> if(length({digits}) >= 4, right({digits}, 7), token), {tokens})"


KEYS = {
    "facts": _keys_of("concat(value, ',', about, ',', details)"),
    "episodes": _keys_of("if(kind = 'event', body, '')"),
}
"""A query uses the index only if it repeats the expression exactly, so these never change."""


def lookup_index(kind: str) -> str:
    return f"INDEX by_identifier {KEYS[kind]} TYPE bloom_filter(0.001) GRANULARITY 8"


def keys_of(identifier: str) -> list[str]:
    """The same keys, of what is being looked for."""
    folded = unicodedata.normalize("NFKC", identifier).lower()
    tokens = re.findall("[0-9a-z]+", re.sub('[^0-9a-z",:]+', "", folded))
    digits = (re.sub("[a-z]+", "", token) for token in tokens)
    return [d[-7:] if len(d) >= 4 else token for token, d in zip(tokens, digits, strict=True)]
