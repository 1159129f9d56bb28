import base64
import hashlib
import os

import orjson
import pytest
from hypothesis import given
from hypothesis import strategies as st

from afterlog.errors import CorruptDataError
from afterlog.streams.crypto import compression
from afterlog.streams.crypto.compression import compress, decompress

TEXTS = st.one_of(
    st.text(),
    st.text("0123456789abcdef", min_size=10, max_size=140),
    st.text("AQgw+/=", min_size=16, max_size=24),
    st.binary(min_size=12).map(lambda data: base64.b64encode(data).decode()),
    st.sampled_from(["al_f" + "ab" * 12, "ab" * 12, "\x01\x0c", '"data":"']),
)


@given(st.lists(st.dictionaries(st.sampled_from(["data", "id"]), TEXTS)))
def test_any_json_comes_back_the_same(value):
    assert decompress(compress(orjson.dumps(value))) == orjson.dumps(value)


def test_an_id_takes_little_more_than_its_bytes_and_only_once():
    ids = [f"al_m{os.urandom(12).hex()}" for _ in range(300)]
    assert len(compress(orjson.dumps(ids[:20] * 2))) < 15 * 20
    far_apart = orjson.dumps(ids * 2)
    assert decompress(compress(far_apart)) == far_apart


def test_damage_is_noticed():
    data = compress(orjson.dumps({"id": "ab" * 12}))
    for damaged in (b"", data[:3], data[:-1], data + b"x", b"\xff" * 9):
        with pytest.raises(CorruptDataError):
            decompress(damaged)


def test_the_dictionary_is_the_one_that_stored_receipts_need():
    assert hashlib.sha256(compression._DICTIONARY).hexdigest()[:16] == "97625726621eff28"
