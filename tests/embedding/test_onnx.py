from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from afterlog.projections.embedding.embedder import MAX_PASSAGES, is_multilingual, readable_part
from afterlog.projections.embedding.hub import ENGLISH_MODEL
from afterlog.projections.embedding.loading import load_embedder

FILLER = "The committee reviewed the quarterly figures and approved the minutes. "


@pytest.fixture(scope="module")
def embedder():
    return load_embedder(ENGLISH_MODEL)


def cosines(embedder, query, text):
    vectors = embedder.embed(text).astype(np.float32)
    return vectors @ embedder.embed_query(query) / np.linalg.norm(vectors, axis=1)


def test_a_short_text_gives_one_int8_row_that_points_where_its_query_does(embedder):
    text = "My parcel never arrived"
    vectors = embedder.embed(text)
    assert (vectors.shape, vectors.dtype) == ((1, 384), np.int8)
    assert np.linalg.norm(embedder.embed_query(text)) == pytest.approx(1, abs=1e-5)
    assert cosines(embedder, text, text)[0] > 0.999


def test_a_paraphrase_is_closer_than_another_topic(embedder):
    assert cosines(embedder, "the package is missing", "My parcel never arrived")[0] > 0.4
    assert cosines(embedder, "the package is missing", "I am allergic to peanuts")[0] < 0.2


def test_the_end_of_a_long_text_is_covered(embedder):
    found = cosines(embedder, "peanut allergy", FILLER * 100 + "I am allergic to peanuts. " * 4)
    assert found[-1] > found[:-1].max() + 0.15


def test_the_work_for_the_largest_message_is_bounded_and_still_reaches_its_end(embedder):
    found = cosines(embedder, "peanut allergy", FILLER * 7300 + "I am allergic to peanuts. " * 9)
    assert len(found) == MAX_PASSAGES
    assert found[-1] > 0.3


@pytest.mark.parametrize(
    "text", ["", " \n", "👍", "2033568069", "我的订单KX-2291想改寄到苏州", "Мой заказ опоздал"]
)
def test_text_that_the_model_cannot_read_gives_nothing(embedder, text):
    assert embedder.embed(text).shape == (0, 384)
    assert embedder.embed_query(text) is None


def test_english_with_a_chinese_name_is_read_without_it(embedder):
    assert np.array_equal(
        embedder.embed("Ship it to 苏州 today"), embedder.embed("Ship it to today")
    )


def test_a_multilingual_vocabulary_reads_chinese():
    multilingual = is_multilingual(chr(0x4E00 + step) for step in range(6000))
    assert readable_part("改寄到苏州", multilingual=multilingual) == "改寄到苏州"


@pytest.mark.parametrize("text", ["a\0b c [SEP] <|endoftext|>", "odd \ud800 one", "x" * 100_000])
def test_awkward_text_is_embedded(embedder, text):
    assert embedder.embed(text).shape == (1, 384)


def test_two_threads_give_the_same_bits_as_one(embedder):
    texts = [f"Order {number} is late. " * (number % 5 + 1) for number in range(40)]
    with ThreadPoolExecutor(2) as pool:
        together = list(pool.map(embedder.embed, texts))
    assert np.array_equal(together, [embedder.embed(text) for text in texts])


def test_an_aside_is_found_by_its_own_sentence(embedder):
    request = "Can you suggest some throw pillows that would go with a grey couch and a blue rug? "
    found = cosines(
        embedder, "bed", request + "By the way, I finally ordered a new mattress today."
    )
    assert len(found) == 3
    assert found[2] > found[0]
