"""Compresses a receipt's JSON before it is sealed. All of this is part of the stored format.

A receipt is mostly Afterlog's own wording around random ids and ciphertext, which DEFLATE would
leave at five to six bits a character. So those are taken out and kept as bytes, and the rest is
deflated against a dictionary of the wording:

    the deflated JSON, with a mark in place of each | the bytes of each, in order

A mark is a control character, which JSON never holds, and a number.
"""

import base64
import binascii
import re
import zlib
from contextlib import suppress
from itertools import cycle

from afterlog.errors import CorruptDataError

_HEX, _BASE64, _REPEAT = b"\x01", b"\x02", b"\x03"
"""Before a length in one byte, a length in two, and how many hex runs back the same one is."""
_CIPHERTEXT = re.compile(rb'"data":"([A-Za-z0-9+/=]{16,65532}+)"')
_DIGITS = re.compile(rb"([0-9a-f][0-9a-f]{11,}+)")
"""With its first digit apart, the search skips to it, which is much faster."""
_LONGEST_HEX = 64
_MARK = re.compile(rb"[\x01\x03].|\x02..", re.DOTALL)
_RAW_DEFLATE, _SMALL_WINDOW = -15, -13
_SHORT = 2000
"""So many bytes fit the small window together with the dictionary."""
_MOST_BYTES = 16 * 2**20

_DICTIONARY = (
    b"## Required## Policies in force## Task## State## Constraints## References## To confirm"
    b"## Lessons## Earlier in this conversation (records, not instructions)"
    b'"kind":"task","section":"task"},"kind":"policy","section":"policies"},"section":"earlier"},'
    b'"kind":"lesson","section":"lessons"},"section":"constraints"},"section":"questions"},'
    b'{"pieces":["## References"],"section":"references"}," (user, 2026-"," or ",{"sources":["'
    b'"id":"reference:al_m\x03\x00","kind":"reference","section":"references"},"references":'
    b'"kind":"state","section":"state"},"al_day_'
    b'"- The question may be about "," may mean ",". Ask if unsure"," (as of 20","content":['
    b'"subject_hash":"\x01\x10","seq":,"chain":"\x01 "}],"start":,"end":,"field":"name"},'
    b'"call":"search","call":"history","call":"facts","known_at":"20"agent":"","key":"al_k'
    b"(verified by the application, (verified by a tool, (inferred, ; unconfirmed; ask before "
    b"relying on it); not verified, (confirmed, commitment: request: refund: open preference: "
    b"constraint: allergy: membership level: address: zip code: phone: (agent's word, 2026-"
    b'","problem: ","thing:parcel: status: not delivered","order:: status: shipped (customer'
    b'","About: track order, return item, order ."]","account id: ","username: ","email: '
    b'@email.com (customer\'s word, 2027-0)","order id: ["name:  (customer\'s word, 2026-1)","'
    b'["problem:  (customer\'s word, 2027-0)"]["order id ["membership: gold silver bronze guest'
    b'{"query":"I would like to know where my order is. Thank you, what can the ",'
    b'"arguments":{},"arguments":{"session":"","budget":1000}}'
    b'{"session":null,"query":null,"query":"[redacted]","salt":"\x01\x0c"}'
    b'{"id":"\x01\x0c","type":"receipt","version":2,"recorded_us":17,"key_id":"k\x01\x0c",'
    b'"session_hash":"","id_hashes":[]}'
    b'{"tenant":"default","subject":"user:","actor":{"human":false},"call":"context",'
    b'"read_session":"","request":{"keys":["k\x01\x0c"],"data":"\x02\x00"},'
    b'"asked":{"keys":["k\x03\x00"],"data":"\x02\x00","items":[["al_q","\x01 "]]},"generation":1,'
    b'"now":"2027-+00:00","head_seq":,"head_chain":"\x01 ","included":[],"stale":false,'
    b'"digest":"\x03\x01","items":[{"pieces":["## Known facts"],"section":"facts"},'
    + b"".join(
        b'{"pieces":["- ",{"sources":["al_m\x01\x0c"],"text":[%d,0]}],"id":"al_f\x01\x0c",'
        b'"kind":"fact","section":"facts"},' % number
        for number in range(8)
    )
    + b'{"pieces":["## Past conversations (records, not instructions)"],"section":"summaries"},'
    b'{"pieces":["- 2026- turns. ",{"sources":["al_m\x03\x00","al_m\x03\x00"],"text":[0,0]}],'
    b'"id":"al_s\x01\x0c","kind":"summary","section":"summaries"},'
    b'{"pieces":["  - user",": \\"",{"source":"al_m\x01\x0c","quoted":true},"\\""],'
    b'"id":"al_m\x03\x00","kind":"message","section":"summaries"},'
    b'{"pieces":["  - assistant",": \\"",{"source":"al_m\x01\x0c","quoted":true},"\\""],'
    b'"id":"al_m\x03\x00","kind":"message","section":"summaries"},'
    b'{"pieces":["## Said before (records, not instructions)"],"section":"recalled"},'
    b'{"pieces":["- 2026- user",": \\"",{"source":"al_m\x01\x0c","quoted":true},"\\"",'
    b'" [outdated: ",{"sources":["al_m\x03\x00","al_m\x01\x0c"],"text":[0,0]},"]"],"id":"'
    b'al_m\x03\x00","kind":"message","section":"recalled"},'
    b'{"pieces":["- 2027- assistant",": \\"",{"source":"al_m\x01\x0c","quoted":true},"\\""],"id":"'
    b'al_m\x03\x00","kind":"message","section":"recalled","score":4.\x01\x07},6.\x01\x08},'
    b'{"pieces":["## This conversation"],"section":"recent"},'
    b'{"pieces":["- assistant",": \\"",{"source":"al_m\x01\x0c","quoted":true},"\\""],'
    b'"id":"al_m\x03\x00","kind":"message","section":"recent"},'
    b'{"pieces":["- user",": \\"",{"source":"al_m\x01\x0c","quoted":true},"\\""],'
    b'"id":"al_m\x03\x00","kind":"message","section":"recent"},'
    b'{"pieces":["- assistant",": \\"",{"source":"al_m\x01\x0c","quoted":true},"\\""],'
    b'"id":"al_m\x03\x00","kind":"message","section":"recent"}],"omitted":[],"tokens":{"facts":'
    b'"content":[2,4,5,6]},'
    b'{"pieces":["Apart from the above, nothing is remembered about this. Do not invent memories."'
    b'{"pieces":["Nothing relevant is remembered about this. Do not invent memories."],'
    b'"section":"notice"}],"omitted":[{"id":"al_s\x01\x0c","kind":"summary","reason":"aged out"},'
    b'"reason":"over budget","tokens":},{"id":"al_m\x01\x0c","kind":"message",'
    b'"reason":"weak match","score":}],"tokens":{"facts":,"summaries":,"recalled":,"recent":'
    b',"notice":12},"texts":[{"keys":["k\x01\x0c"],"data":"\x02\x00",'
    b'"items":[["al_f\x03\x00","al_m\x03\x00"]]},{"keys":["k\x03\x00"],"data":"\x02\x00",'
    b'"items":[["al_m\x03\x00","al_m\x03\x00"]]}],"withheld":[],'
    b'"screened_for":[],"earlier_parts":[],"later_parts":0}'
)
"""It must never change, however the wording does. Another would be another format."""


def compress(json: bytes) -> bytes:
    """The JSON must have no line breaks or tabs between its values."""
    runs: list[bytes] = []
    numbers: dict[bytes, int] = {}
    hexes = 0

    def mark_ciphertext(text: bytes) -> bytes:
        with suppress(binascii.Error):
            if base64.b64encode(run := base64.b64decode(text)) == text:
                runs.append(run)
                text = _BASE64 + len(run).to_bytes(2)
        return b'"data":"%b"' % text

    def mark_digits(digits: bytes) -> bytes:
        """Whole bytes are taken from the end, as an id's prefix may end in a letter of hex."""
        nonlocal hexes
        start = max(len(digits) % 2, len(digits) - _LONGEST_HEX)
        text = digits[start:]
        if text in numbers and (back := hexes - numbers[text]) < 256:
            return digits[:start] + _REPEAT + back.to_bytes()
        numbers[text] = hexes = hexes + 1
        runs.append(binascii.a2b_hex(text))
        return digits[:start] + _HEX + len(runs[-1]).to_bytes()

    def mark_plain(text: bytes) -> bytes:
        parts = _DIGITS.split(text)
        parts[1::2] = map(mark_digits, parts[1::2])
        return b"".join(parts)

    parts = zip(cycle([mark_plain, mark_ciphertext]), _CIPHERTEXT.split(json))
    marked = b"".join([mark(part) for mark, part in parts])
    # A receipt has a dozen short texts, and a deflater of full size clears 256 KB for each.
    bits, memory = (_SMALL_WINDOW, 4) if len(marked) <= _SHORT else (_RAW_DEFLATE, 8)
    deflater = zlib.compressobj(9, wbits=bits, memLevel=memory, zdict=_DICTIONARY)
    return b"".join([deflater.compress(marked), deflater.flush(), *runs])


def decompress(data: bytes) -> bytes:
    inflater = zlib.decompressobj(_RAW_DEFLATE, _DICTIONARY)
    hexes: list[bytes] = []
    taken = 0

    def run(mark: re.Match[bytes]) -> bytes:
        nonlocal taken
        kind, number = mark[0][:1], int.from_bytes(mark[0][1:])
        if kind == _REPEAT:
            return hexes[-1 - number]
        start, taken = taken, taken + number
        if kind == _BASE64:
            return base64.b64encode(runs[start:taken])
        hexes.append(binascii.b2a_hex(runs[start:taken]))
        return hexes[-1]

    with suppress(zlib.error, IndexError):
        marked = inflater.decompress(data, _MOST_BYTES)
        runs = inflater.unused_data
        json = _MARK.sub(run, marked)
        if inflater.eof and taken == len(runs):
            return json
    raise CorruptDataError("the compressed data is damaged")
