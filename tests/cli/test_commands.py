import re
import shlex
from datetime import UTC, datetime

import pytest
from rich.cells import cell_len

from afterlog import Item, Replayed
from afterlog.services.cli.output import print_page, write_rows


def test_context_and_replay_print_the_same_bytes_and_nothing_else(on_store):
    context = on_store("context", "苏州", "--user", "mei", "--session", "s2", "--budget", 200)
    receipt = re.search(r"\d+ tokens.*Receipt: (\S+)", context.err, re.DOTALL)[1]
    assert "KX-2291" in context.out
    assert on_store("replay", receipt).out == context.out
    assert on_store("replay", receipt, "--json").json["text"] == context.out


def test_shared_options_work_before_and_after_the_command(cli, store):
    before = cli("--json", "--data", store, "status")
    after = cli("--data", "elsewhere", "status", "--data", store, "--json")
    assert before.json["messages"] == after.json["messages"] == 104


def test_a_tenant_from_the_settings_file_sees_nothing_of_another(on_store, tmp_path):
    (tmp_path / "acme.toml").write_text('tenant = "acme"')
    history = ("history", "--user", "mei", "--json", "--config", tmp_path / "acme.toml")
    assert on_store(*history).json["items"] == []
    assert len(on_store(*history, "--tenant", "default").json["items"]) == 3


def test_search_takes_the_arguments_of_the_call(on_store):
    search = ("search", "kx-2291", "--subject", "user:mei", "--json", "--no-record")
    found = on_store(*search, "--limit", 1, "--kinds", "message,event").json
    assert [hit["text"] for hit in found["items"]] == ["我的订单KX-2291想改寄到苏州"]
    assert found["receipt"] is None
    assert on_store(*search, "--known-at", "2020-01-01T00:00Z").json["items"] == []


def test_history_says_how_to_get_the_next_page(on_store):
    first = on_store("history", "--user", "mei", "--limit", 2)
    rest = on_store(
        "history", "--user", "mei", "--cursor", re.search(r"--cursor (\S+)", first.err)[1]
    )
    assert "2026-04-02T00:30+08:00  s1       assistant  好的，已改寄到苏州。" in first.out
    assert "mei@example.com" in rest.out
    assert "苏州" not in rest.out
    latest = on_store("history", "--user", "mei", "--limit", 1, "--newest-first")
    assert "mei@example.com" in latest.out


@pytest.mark.parametrize("columns", [30, 70])
def test_a_narrow_terminal_loses_no_text(on_store, monkeypatch, columns):
    monkeypatch.setenv("COLUMNS", str(columns))
    out = on_store("history", "--user", "mei").out
    assert max(map(cell_len, out.splitlines())) <= columns
    assert "我的订单KX-2291想改寄到苏州" in "".join(out.split())


def test_stored_text_is_shown_and_never_obeyed(on_store):
    table = on_store("history", "--user", "odd").out
    assert r"[bold red]parcel[/] :smile: [/nope] \x1b[2J\x9b0m\u202e\r" in table
    as_json = on_store("history", "--user", "odd", "--json")
    assert as_json.out.removesuffix("\n").isprintable()
    assert as_json.json["items"][0]["content"].endswith("\x1b[2J\x9b0m\u202e\r")


def test_a_retracted_value_gives_way_to_the_one_that_it_replaced(on_store):
    on_store("remember", "locker", "007", "--user", "ann")
    wrong = on_store("remember", "locker", "[8]", "--json-value", "--user", "ann", "--json").json
    assert wrong["value"] == [8]
    assert "retracted" in on_store("retract", wrong["id"], "--user", "ann").out
    table = on_store("facts", "--user", "ann", "--history").out
    assert re.findall(r"locker +(\S+) +(\w+)", table) == [("007", "active"), ("[8]", "retracted")]


def test_status_shows_the_generation_that_a_rebuild_made(on_store):
    assert "Generation 2 is live" in on_store("rebuild").out
    assert on_store("sync", "--json").json == {}
    status = on_store("status").out
    assert re.search(r"Messages +104", status)
    assert "2: live" in status


def test_the_hint_for_the_next_page_can_be_pasted_into_a_shell(capsys):
    print_page(["Id"], [], "Id", "it's $x")
    write_rows(["id"], [], "it's $x")
    hints = [line for line in capsys.readouterr().err.splitlines() if "--cursor" in line]
    assert [shlex.split(hint)[-1] for hint in hints] == ["it's $x"] * 2


@pytest.mark.parametrize("erased", [False, True])
def test_replay_tells_what_is_withheld_from_what_is_erased(cli, monkeypatch, erased):
    replayed = Replayed.model_construct(
        **dict.fromkeys(("receipt", "call", "subject", "text"), "x"),
        served_at=datetime.now(UTC),
        items=[Item.model_construct(redacted=erased)],
        withheld=["health"],
        exact=False,
    )
    monkeypatch.setattr("afterlog.services.cli.commands.declaring.ask", lambda *_, **__: replayed)
    warning = cli("replay", "x").err
    assert ("erased" in warning, "Withheld: health" in warning) == (erased, True)
