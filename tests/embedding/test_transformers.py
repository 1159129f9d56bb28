"""These need the `models` extra, but for the first."""

import sys

import numpy as np
import pytest

from afterlog.projections.embedding.embedder import unit
from afterlog.projections.embedding.loading import load_embedder
from afterlog.projections.embedding.reranker import Reranker


async def test_without_the_extra_there_is_a_warning_that_names_it(tmp_path, monkeypatch, caplog):
    monkeypatch.setitem(sys.modules, "sentence_transformers", None)
    (tmp_path / "config.json").write_text("{}")
    reranker = Reranker(str(tmp_path))
    assert load_embedder(str(tmp_path)) is None
    assert await reranker.judge("a", {0: "b"}) == await reranker.judge("a", {0: "b"}) == {}
    reranker.close()
    assert caplog.text.count(".[models]") == 2


def test_a_multilingual_model_matches_across_languages():
    pytest.importorskip("sentence_transformers")
    embedder = load_embedder("sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2")
    vectors = np.concatenate(embedder.embed_all(["我的包裹没到", "我对花生过敏"]))
    parcel, peanuts = unit(vectors.astype(np.float32)) @ embedder.embed_query("missing package")
    assert parcel > 0.4 > peanuts


async def test_a_cross_encoder_judges_only_what_it_can_read():
    pytest.importorskip("sentence_transformers")
    reranker = Reranker("cross-encoder/ms-marco-MiniLM-L6-v2")
    odds = await reranker.judge("my parcel", {4: "My parcel is lost", 5: "Bees", 6: "我对花生过敏"})
    reranker.close()
    assert odds.keys() == {4, 5}
    assert odds[4] > 0 > odds[5]
