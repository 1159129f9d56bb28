import json

import pytest

from afterlog import Memory

TURNS = {
    "kayak": 'I bought a red kayak called "Otter" for $1,250',
    "bees": "My neighbour keeps bees",
    "locker": "The locker code is 20451",
    "address": "订单改寄到苏州",
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("evaluated")
    with Memory(folder) as memory:
        for id_, text in TURNS.items():
            message = {"id": id_, "role": "user", "content": text, "at": "2025-01-05T10:00Z"}
            memory.add(message, user="7", session=id_)
        for outcomes in (["success"], ["success", "failure"]):
            receipt = memory.context("kayak", user="7").receipt
            for outcome in outcomes:
                memory.feedback(receipt, outcome=outcome)
    return folder


@pytest.fixture
def evaluate(cli, folder, tmp_path):
    def run(*questions, options=("--json",)):
        lines = [json.dumps({"user": 7, "now": "2026-03-01T00:00Z"} | one) for one in questions]
        (tmp_path / "questions.jsonl").write_text("\n".join(lines))
        return cli("--data", folder, "eval", tmp_path / "questions.jsonl", *options)

    return run


def test_each_kind_of_label_is_scored(evaluate):
    report = evaluate(
        {"query": "kayak", "evidence": ["kayak", "bees"], "facts": [1250, '"OTTER"', "20451"]},
        {"query": "苏州", "evidence": "address", "facts": "苏州"},
        {"query": "locker code", "stale": "20451", "junk": "2045"},
        {"query": "who keeps bees?", "answerable": False},
    ).json
    first, _, third, fourth = report["questions"]
    assert (report["recall"], report["facts_kept"], report["facts_lost"]) == (0.75, 3, 1)
    assert (first["missed"], first["facts_lost"]) == (["bees"], ["20451"])
    assert ("locker" in third["stale"], third["junk"], fourth["junk"]) == (True, [], ["bees"])
    assert report["outcomes"] == {"success": 1, "failure": 1}


def test_a_small_budget_loses_what_search_still_finds(evaluate):
    question = {"query": "kayak", "evidence": "kayak", "facts": "Otter"}
    report = evaluate(question, options=("--json", "--budget", 5)).json
    assert (report["recall"], report["context_recall"], report["facts_lost"]) == (1, 0, 1)


def test_labels_that_name_nothing_are_reported_and_not_counted(evaluate):
    ran = evaluate(
        {"query": "kayak", "evidence": ["kayak", "kayac"]},
        {"query": "kayak", "user": "nobody"},
        options=(),
    )
    assert "1.000" in ran.out
    assert "not in the history: kayac" in ran.out
    assert "Nothing is remembered of user:nobody" in ran.err


def test_bad_questions_refuse_the_file_by_line_and_field(evaluate):
    ran = evaluate(
        {"query": "fine"}, {"query": "a", "evidense": []}, {"query": "a", "user": None}, options=()
    )
    assert ran.code != 0
    assert "line 2: evidense is not known" in ran.err
    assert "line 3:" in ran.err
