from itertools import product

import bpe_openai
import pytest

from afterlog.errors import InvalidInputError
from afterlog.projections.text.tokens import countable_parts, token_counter


def test_each_tokenizer_counts_in_its_own_units():
    assert token_counter()("Hello, world!") == 4
    assert token_counter("characters")("你好, world") == 9
    assert token_counter("o200k_base")("谢谢") == 1 < token_counter("cl100k_base")("谢谢")


@pytest.mark.parametrize("name", ["o200k_base", "cl100k_base"])
@pytest.mark.parametrize("text", ["", "a <|endoftext|> b", "a\0b", "退款 😀\n\n  x", "a\ud800b"])
def test_awkward_text_counts_as_the_librarys_public_encoder_counts_it(name, text):
    assert token_counter(name)(text) == len(bpe_openai.get_encoding(name).encode_ordinary(text))


@pytest.mark.parametrize("name", ["o200k_base", "cl100k_base"])
def test_the_counts_of_a_texts_parts_add_up_to_its_own(name):
    count = token_counter(name)
    ends = [
        "",
        "a",
        "A",
        "7",
        '."',
        "/",
        "-",
        "#",
        " ",
        "  ",
        "\r",
        "\n",
        " \n ",
        "'",
        "退",
        "\u0301",
    ]
    starts = ["- a", "-", "## A", "#", "  result", "  - a", "  ", "/a", "'s", "\n", "a", "\u0301"]
    for first, second, start in product(ends, ends, starts):
        text = f"x{first}{second}\n{start}"
        assert sum(map(count, countable_parts(text))) == count(text), text
    assert countable_parts("## A\n- b\nc\n  result") == ["## A\n", "- b\nc\n", "  result"]


def test_text_past_the_librarys_limits_is_counted_exactly():
    assert token_counter()(" word" * 300_000) == 300_000
    assert token_counter()("a" * 1_200_000) == 150_000


def test_an_unknown_tokenizer_is_refused_with_the_known_ones():
    with pytest.raises(InvalidInputError, match=r"'gpt9'.*o200k_base, cl100k_base, characters"):
        token_counter("gpt9")
