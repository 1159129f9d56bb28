"""Search with other models than the default, or with none."""

import pytest

from afterlog import Memory


def test_with_no_vectors_words_are_found_and_a_small_budget_holds(tmp_path):
    with Memory(tmp_path, embedder="none") as memory:
        wanted = memory.add(["我的订单KX-2291想改寄到苏州", "今天天气不错"], user="mei").ids[0]
        for query in ("苏州", "改寄", "kx-2291"):
            assert memory.search(query, user="mei", kinds=["message"])[0].id == wanted

        facts = {memory.remember(f"slot_{n}", n, user="bo").id for n in range(200)}
        context = memory.context(user="bo", budget=300)
        shown = {item.id for item in context.items}
        assert 250 < context.tokens <= 300
        assert shown < facts and {each.id for each in context.omitted} <= facts - shown
        assert context.omitted


def test_a_reranker_takes_part_in_a_search_and_its_receipt_replays(tmp_path):
    pytest.importorskip("sentence_transformers")
    said = ["Is the museum open on Mondays?", "The museum opens at nine", "我对花生过敏"]
    with Memory(tmp_path, reranker="cross-encoder/ms-marco-MiniLM-L6-v2") as memory:
        question, answer, _ = memory.add(said, user="mei").ids
        hits = memory.search("What time does the museum open?", user="mei", kinds=["message"])
        verdicts = {hit.id: hit.explanation.get("reranker", 0) for hit in hits}
        assert hits[0].id == answer and verdicts[answer] > verdicts[question]
        assert "opens at nine" in memory.replay(hits.receipt).text
