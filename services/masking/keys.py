"""Finds credentials that their shape gives away."""

import re
from collections.abc import Iterator

from afterlog.services.masking.spans import MASK, Span

# Matched against lower-cased text. Every shape below holds one of these (hence "kia" for
# AKIA: a rare first letter keeps the search fast).
HINT = r"_|-[a-z0-9_-]{4}|://|yj|kia|sia|za|kid|ltai|ya29|sg\.|bearer"

_VENDOR_KEY = r"""(?<![\w-])(?P<secret>
      (?:sk|xai|pplx|glpat|pypi|xox[a-z]|xapp)-(?=[a-z_-]{0,40}[A-Z0-9])
      (?=[\w-]{0,40}?[A-Za-z0-9]{10})[\w-]{16,}+
    | [sr]k_(?:live|test)_\w{8,}+
    | (?:gh[pousr]|github_pat|whsec|hf|npm|gsk|r8|shp(?:at|ss|ca)|dop_v1)_
      (?=[a-z_]{0,40}[A-Z0-9])\w{20,}+
    | (?:AKIA|ASIA)[A-Z0-9]{16}\b                 # AWS
    | AIza[\w-]{30,}+ | ya29\.[\w.-]{20,}+        # Google
    | (?:LTAI|AKID)[A-Za-z0-9]{12,}+              # Alibaba and Tencent
    | SG\.[\w-]{16,}+\.[\w-]{16,}+                # SendGrid
    | eyJ[\w-]{8,}+\.[\w-]{2,}+(?:\.[\w-]*+){1,3} # JSON Web Token
)"""
# A pasted block may have lost its last line.
_PRIVATE_KEY = r"""(?P<secret>-----BEGIN[A-Z0-9 ]{1,24}PRIVATE[ ]KEY(?:[ ]BLOCK)?-----(?:
      (?:[^-]++|-(?!----))*+-----END[A-Z0-9 ]{1,40}-----
    | (?:(?:\s|\\n)*+[A-Za-z0-9+/=]{16,}+)++
))"""
# The look-ahead spares "the bearer responsibilities".
_BEARER = r"""(?i:\bbearer)[ ]{1,4}(?=.[A-Za-z._~+/-]{0,64}?[A-Z0-9])
    (?P<secret>[\w~+/-]{6,}+(?:\.[\w~+/-]++)*+=*+)"""
_HEADER = r"""(?i:authorization["']?:[ ]?["']?(?:basic|bearer|token))[ ]
    (?P<secret>[\w.~+/-]{4,}+=*+)"""
_URL_PASSWORD = r"://[^\s:/@]{0,128}+:(?P<secret>[^\s/\"<>]{1,256})@(?=[\w\[])"
_WEBHOOK = r"://hooks\.slack\.com/services/(?P<secret>[\w/]{20,}+)"

_SHAPES = tuple(
    re.compile(shape, re.ASCII | re.VERBOSE)
    for shape in (_VENDOR_KEY, _PRIVATE_KEY, _BEARER, _HEADER, _URL_PASSWORD, _WEBHOOK)
)


def find_keys(text: str) -> Iterator[Span]:
    for shape in _SHAPES:
        for match in shape.finditer(text):
            if match["secret"] != MASK:
                yield Span(*match.span("secret"))
