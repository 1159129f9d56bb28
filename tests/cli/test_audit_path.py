"""An auditor copies ids and times from one command's table into the next command."""

import json
import re

import pytest

TIME = r"\d{4}-\d\d-\d\dT\S+"


def row_with(words, table):
    return next(line for line in table.out.splitlines() if words in line)


def test_a_reply_in_a_table_leads_to_what_the_agent_was_given(on_store, tmp_path):
    given = on_store("context", "What is my email?", "--user", "mei", "--json").json
    line = {"user": "mei", "role": "assistant", "content": "Found it", "receipt": given["receipt"]}
    (tmp_path / "reply.jsonl").write_text(json.dumps(line))
    on_store("import", tmp_path / "reply.jsonl")

    for listing in (["history"], ["search", "found"]):
        (reply,) = re.findall(r"al_m\w+", row_with("Found it", on_store(*listing, "--user", "mei")))
        assert on_store("replay", "--message", reply, "--user", "mei").out == given["text"]
    assert "--message" in on_store("replay", reply).err


def test_a_time_in_a_table_serves_as_known_at(on_store):
    def known_at(time, user):
        return on_store("facts", "--user", user, "--known-at", time).out

    gold = on_store("remember", "plan", "gold", "--user", "bo")
    on_store("facts", "--user", "bo")
    on_store("remember", "plan", "iron", "--user", "bo")
    for row in (row_with("gold", gold), row_with("facts", on_store("audit", "receipts"))):
        (time,) = re.findall(TIME, row)
        assert "gold" in known_at(time, "bo") and "iron" not in known_at(time, "bo")
        assert "gold" in on_store("facts", "--user", "bo", "--valid-at", time).out

    for listing in ("history", "facts"):
        said, recorded = re.findall(TIME, row_with("mei@", on_store(listing, "--user", "mei")))
        assert "mei@example.com" in known_at(recorded, "mei")
        assert "valid_at" in on_store("facts", "--user", "mei", "--known-at", said).err


@pytest.mark.parametrize(
    ("typed", "meant"),
    [("--user-id", "--user"), ("--user_id=mei", "--user"), ("--run-id", "--session")],
)
def test_another_products_option_is_told_ours(cli, typed, meant):
    ran = cli("history", typed, "mei")
    assert ran.code == 2 and f"(try {meant})" in ran.err
