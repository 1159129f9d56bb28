import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from afterlog.services.masking import mask_text

PIECES = [
    "password", "pin", "cvv", "token", "密码", "是", " is ", " to ", " my ", ":", "=", " ",
    '"', ".",
    "hunter2", "1234", "4111111111111111", "order ", "card ", "[masked]", "Bearer ", "x://a:", "@b",
]  # fmt: skip
texts = st.lists(st.sampled_from(PIECES), max_size=10).map("".join)
quick = settings(derandomize=True, max_examples=300, deadline=None, database=None)


@quick
@given(texts)
def test_masking_twice_changes_nothing_more(text):
    once = mask_text(text)
    assert mask_text(once) == once


@quick
@given(st.dictionaries(texts, texts, max_size=3))
def test_a_json_document_keeps_its_keys(document):
    assert json.loads(mask_text(json.dumps(document))).keys() == document.keys()


@pytest.mark.parametrize("unit", ["1", "4 ", "[", "eyJ", "sk-", "://a:", "-----BEGIN ", "密码"])
def test_a_secret_is_found_after_the_longest_repetitive_text(unit):
    text = unit * (512 * 1024 // len(unit.encode())) + "\n\nok, my password is hunter2"
    assert mask_text(text).endswith("my password is [masked]")
