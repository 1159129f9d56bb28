import csv
import gzip
import io
import json
from pathlib import Path

from afterlog import Memory
from afterlog.services.ingest.importing.importer import MOST_LISTED


def line(user, content, **more):
    return json.dumps({"user": user, "role": "user", "content": content, **more}) + "\n"


def test_bad_lines_are_named_in_order_and_a_second_run_adds_nothing(on_store, tmp_path):
    file = tmp_path / "chats.jsonl"
    lines = [
        line("bo", "ok"),
        line("bo", "Who?", role="wizard"),
        "\n",
        "oops\n",
        line("bo", "x" * 600_000),
        line("bo", "ok"),
    ]
    file.write_text("".join(lines))
    first, second = on_store("import", file), on_store("import", file, "--json")
    assert (first.code, first.out) == (1, "2 added, 0 already there, 3 rejected\n")
    assert 'line 2: the role "wizard" is not known' in first.err
    assert (second.code, second.json["added"], second.json["duplicates"]) == (1, 0, 2)
    assert [bad["line"] for bad in second.json["bad_lines"]] == [2, 4, 5]


def test_an_import_that_was_cut_short_is_completed_in_order(on_store, tmp_path):
    said = [f"parcel {n % 1200}" for n in range(2500)]
    data = gzip.compress("".join(line("cy", text) for text in said).encode())
    (tmp_path / "part").write_bytes(data[: len(data) * 2 // 3])
    (tmp_path / "whole").write_bytes(data)
    part = on_store("import", tmp_path / "part", "--json")
    whole = on_store("import", tmp_path / "whole", "--json")
    assert (part.code, whole.code) == (1, 0)
    assert whole.json["duplicates"] == part.json["added"] > 1000
    history = on_store("history", "--user", "cy", "--json").json["items"]
    assert [message["content"] for message in history] == said


def test_every_bad_line_is_named_though_the_result_lists_only_the_first(on_store, tmp_path):
    (tmp_path / "bad").write_text("{oops}\n" * 1500)
    ran = on_store("import", tmp_path / "bad", "--json")
    assert (ran.json["rejected"], len(ran.json["bad_lines"])) == (1500, MOST_LISTED)
    assert ran.err.count("not JSON") == 1500


def test_neither_a_refusal_nor_a_dry_run_creates_a_store(cli, tmp_path):
    (tmp_path / "chats.csv").write_text(
        "Customer ID,From,Text,Sent at,Mood\n"
        "007,customer,My password is hunter2!,03/04/2026 9:30,sad\n"
        f"{'8' * 300},agent,Noted,03/04/2026 9:31,calm\n"
    )
    command = "import", tmp_path / "chats.csv", "--data", tmp_path / "data"
    refused = cli(*command)
    assert refused.code == 2
    assert "line 2" in refused.err
    assert "--date-order" in refused.err
    ran = cli(*command, "--dry-run", "--date-order", "dmy", "--timezone", "Asia/Shanghai")
    assert ran.code == 1
    assert "2026-04-03T09:30:00+08:00" in ran.out
    assert "hunter2" not in ran.out
    assert "1 to import, 1 rejected" in ran.out
    assert "line 3: user is longer" in ran.err
    assert "Columns left out: Mood" in ran.err
    assert not (tmp_path / "data").exists()


def test_history_as_csv_holds_no_formula_and_comes_back_the_same(cli, on_store, tmp_path):
    said = ['=HYPERLINK("http://example.com")', "+86 138", "'=1", "a;=1+1", '梅说"好",\n-2']
    (tmp_path / "in").write_text("".join(line("eve", text) for text in said))
    on_store("import", tmp_path / "in")
    written = on_store("history", "--user", "eve", "--csv").out
    cells = [cell for row in csv.reader(io.StringIO(written[1:])) for cell in row]
    assert not [cell for cell in cells if cell.startswith(("=", "+", "-", "@"))]
    (tmp_path / "out.csv").write_text(written)
    again = cli("import", tmp_path / "out.csv", "--dry-run", "--json").json["sample"]
    assert [(m["subject"], m["content"]) for m in again] == [("user:eve", text) for text in said]


def test_mem0s_memories_are_found_once_imported(on_store, tmp_path):
    memories = [{"id": "1", "memory": "Is allergic to walnuts", "user_id": "fay"}]
    (tmp_path / "mem0.json").write_text(json.dumps({"results": memories}, indent=2))
    assert on_store("import", tmp_path / "mem0.json", "--json").json["added"] == 1
    assert on_store("import", tmp_path / "mem0.json", "--json").json["duplicates"] == 1
    assert "allergic to walnuts" in on_store("context", "any walnuts?", "--user", "fay").out


def test_runs_with_tool_calls_go_in_and_come_back_unchanged(on_store, data_folder):
    file = data_folder / "tau-airline.json.gz"
    runs = json.loads(gzip.decompress(file.read_bytes()))
    assert on_store("import", file, "--user", "tau").code == 0
    sessions = {}
    for item in on_store("history", "--user", "tau", "--json", "--no-record").json["items"]:
        sessions.setdefault(item["message"].pop("session"), []).append(item["message"])
    assert list(sessions.values()) == [run["traj"] for run in runs]


def test_an_empty_file_is_remarked_on(on_store, tmp_path):
    (tmp_path / "empty").touch()
    ran = on_store("import", tmp_path / "empty")
    assert (ran.code, ran.err) == (0, "Warning: the input is empty.\n")


def test_with_sync_the_vectors_are_finished_too(cli, tmp_path, monkeypatch):
    monkeypatch.delenv("AFTERLOG_EMBEDDER")
    (tmp_path / "chats").write_text("".join(line("di", f"Parcel {n} is late") for n in range(50)))
    ran = cli("import", tmp_path / "chats", "--sync", "--json", "--data", tmp_path / "data")
    assert ran.json["added"] == 50
    assert set(ran.json["lag"].values()) == {0}


def test_a_stores_own_history_adds_nothing_to_it_and_revives_nothing(on_store, store, tmp_path):
    (tmp_path / "in").write_text(line("ida", "Imported", session="s1"))
    on_store("import", tmp_path / "in")
    with Memory(store) as memory:
        memory.add("Added", user="ida", session="s1")
        memory.add("Erased", user="ida", session="s2")
    written = on_store("history", "--user", "ida", "--csv").out
    with Memory(store) as memory:
        memory.erase_session("s2", user="ida", wait=False)
    (tmp_path / "out.csv").write_text(written)
    again = on_store("import", tmp_path / "out.csv", "--json").json
    assert (again["added"], again["duplicates"]) == (0, 3)


def test_help_desks_exports_give_the_right_facts_and_keep_notes_for_staff(cli, tmp_path):
    exports = Path(__file__).parents[1] / "importing" / "exports"
    files = [exports / name for name in ("freshdesk.json", "connect-chat.json", "support.mbox")]
    data = "--data", tmp_path / "data"
    ran = cli("import", *files, *data, "--json")
    assert (ran.code, ran.json["added"], ran.json["staff_notes"]) == (0, 11, 2)
    assert cli("import", files[2], *data, "--json").json["duplicates"] == 4
    assert "Likely fraud" in cli("history", "--user", "417", "--staff-notes", *data).out
    with Memory(tmp_path / "data") as memory:
        for user in ("417", "c-88", "mei@example.com"):
            assert {f.value for f in memory.facts(user=user)} == {"ORD-789012", "mei@example.com"}
            assert "fraud" not in memory.context("Is it fraud?", user=user).text
        assert memory.history(user="9") == []


def test_other_peoples_words_are_found_and_masked_but_give_the_customer_no_facts(cli, tmp_path):
    other = "My name is Bo and I live in York. My password is Birch77!"
    reply = {"id": 1, "user_id": 5, "incoming": True, "body_text": other}
    ticket = {"id": 8, "requester_id": 417, "description_text": "I live in Leeds"}
    (tmp_path / "a.json").write_text(json.dumps(ticket | {"conversations": [reply]}))
    headers = "From: mei@x.example\nTo: help@shop.example\nDate: Thu, 02 Apr 2026 09:30:00 +0000"
    body = f"I live in Leeds\n\n-----Original Message-----\n{other}"
    (tmp_path / "b.eml").write_text(f"{headers}\n\n{body}")
    ran = cli("import", tmp_path / "a.json", tmp_path / "b.eml", "--data", tmp_path / "data")
    assert ran.code == 0
    with Memory(tmp_path / "data") as memory:
        for user in ("417", "mei@x.example"):
            assert [fact.value for fact in memory.facts(user=user)] == ["Leeds"]
            text = memory.context("Who is in York?", user=user).text
            assert "I live in York" in text and "Birch77" not in text


def test_of_several_files_a_bad_one_is_named_and_mail_is_threaded_across_them(cli, tmp_path):
    date = "Date: Thu, 02 Apr 2026 09:30:00 +0000\n"
    call = {"ContactId": "c", "Transcript": [{"ParticipantId": "CUSTOMER", "Content": "Hi"}]}
    files = {
        "a.pdf": "%PDF",
        "b.eml": f"From: ann@shop.example\nTo: bo@x.example\nIn-Reply-To: <1@x>\n{date}\nHello",
        "c.eml": f"From: bo@x.example\nTo: help@shop.example\nMessage-ID: <1@x>\n{date}\nHi",
        "c_analysis_2026-04-02T09_30_00Z.json": json.dumps(call),
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    ran = cli("import", *(tmp_path / name for name in files), "--dry-run", "--json")
    assert (ran.code, [bad["file"] for bad in ran.json["bad_lines"]]) == (1, [f"{tmp_path}/a.pdf"])
    assert [(m["user"], m["session"], m["role"], m["at"][:16]) for m in ran.json["sample"]] == [
        ("c", "c", "user", "2026-04-02T09:30"),
        ("bo@x.example", "1@x", "user", "2026-04-02T09:30"),
        ("bo@x.example", "1@x", "assistant", "2026-04-02T09:30"),
    ]


def imported(on_store, path, text, *options):
    path.write_text(text)
    report = on_store("import", path, "--json", *options).json
    return report["added"], report["duplicates"], report["erased"]


def test_an_old_file_does_not_bring_an_erased_customer_back(on_store, tmp_path):
    file = tmp_path / "in"
    old = line("jo", "I live in York") + line("jo", "Hi", id="7") + line("kit", "Hello")
    assert imported(on_store, file, old) == (3, 0, 0)
    assert on_store("erase", "--user", "jo", "--yes").code == 0
    unseen = line("jo", "I lived in Bath", at="2020-01-01T00:00:00Z")
    assert imported(on_store, file, old + unseen + line("jo", "I am back")) == (1, 1, 3)
    assert "3 left out as from before an erasure" in on_store("import", file).out
    history = on_store("history", "--user", "jo", "--json").json["items"]
    assert [message["content"] for message in history] == ["I am back"]
    assert imported(on_store, file, old + unseen, "--include-erased") == (3, 1, 0)


def test_an_undated_ok_of_another_file_is_said_again_but_no_file_adds_twice(on_store, tmp_path):
    def chat(*said):
        return "".join(line("lou", text, session="s1") for text in said)

    monday, tuesday = tmp_path / "monday", tmp_path / "tuesday"
    assert imported(on_store, monday, chat("Where is it?", "ok", "ok")) == (3, 0, 0)
    assert imported(on_store, tuesday, chat("Send it again", "ok")) == (2, 0, 0)
    assert on_store("import", monday, tuesday, monday, "--json").json["added"] == 0
    mended_and_grown = chat("Where is it?", "Hm", "ok", "ok", "Bye")
    assert imported(on_store, monday, mended_and_grown) == (2, 3, 0)


def test_a_turn_that_arrives_out_of_order_answers_no_other_question(on_store, store, tmp_path):
    def turn(minute, role, text):
        return line("max", text, role=role, session="s1", at=f"2026-04-02T09:{minute}:00Z")

    offer = "Would you like me to cancel your order?"
    for part in (
        turn(30, "assistant", "What is your name?"),
        turn(10, "user", "Paris Hilton") + turn(11, "assistant", offer),
        turn(40, "user", "Yes please") + turn(41, "assistant", "What is your name?"),
        turn(42, "user", "Max Berg"),
    ):
        imported(on_store, tmp_path / "part", part)
    with Memory(store) as memory:
        assert [fact.value for fact in memory.facts(user="max")] == ["Max Berg"]
