import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from afterlog.errors import ConfigurationError
from afterlog.projections.embedding.vectorizer import decode_vectors, encode_vectors
from afterlog.services.ranking import Document, Query, SearchIndex
from afterlog.services.ranking.scoring import WEIGHTS
from tests.ranking.histories import NOW, TODAY, apart, rows, turn

WORDS = ["refund", "boots", "Ada", "KX-2291", "退款", "?", "the", "yesterday", ""]
texts = st.lists(st.sampled_from(WORDS), max_size=5).map(" ".join)
documents = st.builds(
    Document,
    kind=st.sampled_from(["message", "message", "fact"]),
    text=texts,
    role=st.sampled_from(["user", "assistant", "tool"]),
    name=st.sampled_from([None, "Ada"]),
    session=st.sampled_from("abc"),
    at=st.integers(TODAY - 2, TODAY + 2),
)


def random_vectors(random, count):
    return random.integers(-127, 128, (count, 384), np.int8)


@settings(derandomize=True, deadline=None, max_examples=150)
@given(st.lists(documents, max_size=12), texts, st.integers(0, 1000))
def test_batches_and_the_order_of_vectors_change_nothing(history, text, seed):
    random = np.random.default_rng(seed)
    vectors = [random_vectors(random, random.integers(3)) for _ in history]
    query = Query(text, random.standard_normal(384, np.float32), NOW, "a")
    whole, piecemeal = SearchIndex(), SearchIndex()
    whole.extend(history)
    whole.add_vectors(range(len(history)), decode_vectors(map(encode_vectors, vectors)))
    for document in history:
        piecemeal.extend([document])
        piecemeal.rank(query, 3)
    for row in random.permutation(len(history)).tolist():
        piecemeal.set_vectors(row, vectors[row])

    hits = whole.rank(query, 100)
    assert piecemeal.rank(query, 100) == hits
    assert whole.rank(query, 3) == hits[:3]
    assert [hit.score for hit in hits] == sorted((hit.score for hit in hits), reverse=True)
    for hit in hits:
        assert sum(hit.parts.values()) == pytest.approx(hit.score)
        assert 0 <= hit.relevance <= 1


def test_a_ranking_begun_for_other_words_or_fewer_documents_changes_nothing():
    index = SearchIndex()
    index.extend(apart("my kayak", "my bees"))
    kayak, bees = Query("kayak", None, NOW), Query("bees", None, NOW)
    begun = index.begin(kayak)
    for query in (kayak, kayak, bees, replace(kayak, echo=0)):
        assert index.rank(query, 5, begun=begun) == index.rank(query, 5)
    index.extend(apart("a kayak"))
    assert set(rows(index.rank(kayak, 5, begun=begun))) == {0, 2}


def test_a_document_is_as_close_as_its_best_passage():
    random = np.random.default_rng(0)
    index = SearchIndex()
    index.extend(apart(*["text"] * 300))
    vectors = [random_vectors(random, 3) for _ in range(300)]
    for row, some in enumerate(vectors):
        index.set_vectors(row, some)
    (hit,) = index.rank(Query("", vectors[277][1].astype(np.float32), NOW), 1)
    assert (hit.row, hit.relevance) == (277, pytest.approx(1, abs=0.01))


def test_a_row_still_waiting_for_its_vector_is_found_by_keyword(embedder):
    history = apart("I moved to Ghent", "The weather is fine", "I own a kayak", "I keep bees")
    index = SearchIndex()
    index.extend(history)
    for row in (0, 1):
        index.set_vectors(row, embedder.embed(history[row].text))
    found = rows(index.rank(Query("my kayak", embedder.embed_query("my kayak"), NOW), 10))
    assert (found[0], set(found)) == (2, {0, 1, 2})


def test_vectors_for_an_unknown_row_or_of_another_model_are_refused():
    index = SearchIndex()
    index.extend(apart("one", "two"))
    index.set_vectors(0, np.ones((1, 384), np.int8))
    with pytest.raises(IndexError):
        index.set_vectors(2, np.ones((1, 384), np.int8))
    with pytest.raises(ConfigurationError, match="dimensions"):
        index.set_vectors(1, np.ones((1, 768), np.int8))


def test_every_feature_has_a_weight_and_every_weight_a_feature():
    index = SearchIndex()
    index.extend(apart("refund"))
    index.set_vectors(0, np.ones((1, 4), np.int8))
    text = "When did I get the latest refund, and what do you suggest?"
    query = Query(text, np.ones(4, np.float32), NOW, window=(0, 1))
    assert index.features(query).keys() == WEIGHTS.keys()


def test_nbytes_is_close_to_the_memory_held():
    random = np.random.default_rng(0)
    lines = [" ".join(map(str, random.zipf(1.3, 25))) for _ in range(1000)]
    history = [turn(line, session=str(row // 20)) for row, line in enumerate(lines)]
    tracemalloc.start()
    index = SearchIndex()
    index.extend(history)
    for row in range(len(index)):
        index.set_vectors(row, random_vectors(random, 1))
    index.rank(Query("1", None, NOW), 1)
    held, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert index.nbytes == pytest.approx(held, rel=0.25)
