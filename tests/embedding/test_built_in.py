"""The default embedder, and the passes of its models that a turn's uses share."""

import tarfile
from pathlib import Path

import numpy as np
import pytest

from afterlog import Memory
from afterlog.projections.embedding.embedder import recent_passes, unit
from afterlog.projections.embedding.hub import ENGLISH_MODEL
from afterlog.projections.embedding.loading import load_embedder
from afterlog.projections.vector_projector import VectorProjector


@pytest.fixture(scope="module")
def embedder():
    return load_embedder()


@pytest.mark.parametrize(
    ("text", "is_english"),
    [
        ("My parcel never arrived", True),
        ("the order nevr arived", True),
        ("We met José in Las Vegas", True),
        ("Die Rechnung ist falsch", False),
        ("ik werk in ploegendienst in de haven", False),
        ("我的订单KX-2291还没到", False),
        ("Мой заказ опоздал", False),
    ],
)
def test_english_keeps_the_english_models_vectors(embedder, text, is_english):
    assert np.array_equal(embedder.embed(text), embedder.english.embed(text)) == is_english


@pytest.mark.parametrize("query", ["Does she have a dog?", "¿Tiene perro?", "犬を飼っていますか"])
@pytest.mark.parametrize(
    "texts",
    [
        ("Our puppy barks all night", "The invoice is wrong"),
        ("Unser Welpe bellt die ganze Nacht", "Die Rechnung ist falsch"),
        ("我家小狗整晚都在叫", "发票开错了"),
    ],
)
def test_a_query_in_one_language_finds_a_text_in_another(embedder, query, texts):
    vectors = unit(np.concatenate(embedder.embed_all(texts)).astype(np.float32))
    dog, invoice = vectors @ embedder.embed_query(query)
    assert dog > invoice + 0.1


@pytest.mark.parametrize("text", ["", "👍", "odd \ud800 één", "字" * 20_000, "é" * 100_000])
def test_awkward_text_is_embedded_or_passed_over(embedder, text):
    vectors, query = embedder.embed(text), embedder.embed_query(text)
    assert vectors.shape[1] == 384 and bool(len(vectors)) == (query is not None)
    assert query is None or 0 <= embedder.understand(text)[1].personal <= 1


@pytest.mark.parametrize("text", ["Mein Wasserkocher tropft am Griff", "My kettle drips a lot"])
def test_a_turn_that_is_read_embedded_and_asked_is_encoded_once(tmp_path, monkeypatch, text):
    with Memory(tmp_path) as memory:
        passes, get = [], recent_passes.get

        def counted(key, run):
            return get(key, lambda: passes.append(key) or run())

        monkeypatch.setattr(recent_passes, "get", counted)
        memory.add(text, user="mei", session="s1")
        memory.sync()
        memory.context(text, user="mei", session="s1")
        assert len(set(passes)) == len(passes) >= 2

        memory.erase(user="mei")
        assert get(passes[0], lambda: np.zeros(1)).shape == (1,)


@pytest.mark.parametrize(
    ("query", "scope"), [("Does she keep any reptiles?", 0), ("Who built the Taj Mahal?", 1)]
)
def test_an_english_query_is_understood_by_the_english_model_alone(
    embedder, monkeypatch, query, scope
):
    monkeypatch.delattr("afterlog.projections.embedding.encoder.Encoder.vectors")
    assert embedder.understand(query)[1][scope] > 0.5


def test_a_store_of_the_english_model_answers_while_it_is_embedded_again(tmp_path, monkeypatch):
    with tarfile.open(Path(__file__).parents[1] / "released/0.1/store.tar.xz") as archive:
        archive.extractall(tmp_path, filter="tar")
    turns = ["The parcel never arrived", "Unser Welpe bellt", *["Thank you"] * 300]
    with Memory(tmp_path, embedder=ENGLISH_MODEL, reader="none") as memory:
        memory.add(turns, user="old", session="s1")
        memory.sync()

    def best(query):
        return memory.search(query, user="old")[0].text

    async def held_up(self, generation, partition):
        return False

    with monkeypatch.context() as patched:
        patched.setattr(VectorProjector, "step", held_up)
        with Memory(tmp_path, reader="none") as memory:
            assert memory.status().lag["vectors"] > 0
            assert best("missing package") == turns[0]
    with Memory(tmp_path, reader="none") as memory:
        memory.sync()
        assert (memory.status().embedder, best("Do I have a dog?")) == ("built-in", turns[1])
    with Memory(tmp_path, embedder=ENGLISH_MODEL, reader="none") as memory:
        assert memory.status().embedder == ENGLISH_MODEL
