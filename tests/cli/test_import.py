import gzip
import json

from afterlog.services.importing.report import MOST_LISTED


def line(user, content, **more):
    return json.dumps({"user": user, "role": "user", "content": content, **more}) + "\n"


def test_bad_lines_are_named_in_order_and_a_second_run_adds_nothing(on_store, tmp_path):
    file = tmp_path / "chats.jsonl"
    lines = [
        line("bo", "ok"),
        line("bo", "Who?", role="customer"),
        "\n",
        "oops\n",
        line("bo", "x" * 600_000),
        line("bo", "ok"),
    ]
    file.write_text("".join(lines))
    first, second = on_store("import", file), on_store("import", file, "--json")
    assert (first.code, first.out) == (1, "2 added, 0 already there, 3 rejected\n")
    assert "line 2: message.role must be one of" in first.err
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


def test_a_file_of_another_format_creates_no_store(cli, tmp_path):
    (tmp_path / "chats.csv").write_text("user,role,content\nmei,user,Hello\n")
    ran = cli("import", tmp_path / "chats.csv", "--data", tmp_path / "data")
    assert ran.code == 2
    assert "looks like CSV" in ran.err
    assert not (tmp_path / "data").exists()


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
