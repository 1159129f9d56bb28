import io
import json
import tracemalloc
import zipfile

import pytest

from afterlog.errors import InvalidInputError
from afterlog.services.ingest.importing import json_documents, unpacking
from afterlog.services.ingest.importing.entries import ImportOptions, Remarks
from afterlog.services.ingest.importing.reading import read_source

AT = "2026-04-13T09:30:00+08:00"
TURNS = [{"role": "user", "content": "你好"}, {"role": "assistant", "content": "Hello"}]
CHAT = {"id": "c1", "messages": TURNS, "customer_id": 7, "subject": "Late", "created_at": AT}
SHAPES = {
    "a line": json.dumps(CHAT),
    "indented": json.dumps(CHAT, indent=2),
    "an array": json.dumps([CHAT], indent=2),
    "wrapped": json.dumps({"count": 1, "data": [CHAT]}, indent=2),
    "by customer": json.dumps({"user": {"id": 7}, "tickets": [CHAT | {"customer_id": None}]}),
    "other names": json.dumps(
        {
            "userId": "7",
            "ticket_id": "c1",
            "conversations": [
                {"from": "human", "value": "你好", "timestamp": AT},
                {"author": {"type": "admin"}, "body": "Hello", "timestamp": AT},
            ],
        }
    ),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_a_conversation_hands_its_user_session_and_time_to_its_messages(read, shape):
    messages, bad = read(SHAPES[shape], None)
    assert bad == {}
    assert [{k: v for k, v in m.items() if k != "id"} for m in messages] == [
        turn | {"user": "7", "session": "c1", "at": AT} for turn in TURNS
    ]


@pytest.mark.parametrize("shape", ["indented", "an array"])
def test_a_code_fence_or_a_comment_around_a_document_costs_only_its_line(read, shape):
    text = f"// exported on Monday\n```json\n{SHAPES[shape]}\n```"
    contents, bad = read(text)
    assert contents == ["你好", "Hello"]
    assert list(bad) == [1, 2, text.count("\n") + 1]
    assert all("code fence or a comment" in reason for reason in bad.values())


def test_conversations_without_ids_stay_apart_and_keep_their_sessions_in_any_order(read):
    lines = [json.dumps({"messages": TURNS}), json.dumps(TURNS[:1])]
    sessions, _ = read("\n".join(lines), "session", user="mei")
    assert sessions[0] == sessions[1] != sessions[2]
    assert read("\n".join(reversed(lines)), "session", user="mei")[0] == sessions[::-1]


def test_a_field_can_be_named_by_its_path(read):
    data = json.dumps({"info": {"owner": "mei"}, "log": TURNS})
    assert read(data, "user", columns={"user": "info.owner", "messages": "log"})[0] == ["mei"] * 2
    with pytest.raises(InvalidInputError, match=r"log\[0\]: has no user"):
        read(data, columns={"messages": "log"})


def test_a_line_in_the_import_format_is_left_exactly_as_it_is(read):
    line = {"user": "007", "role": "user", "content": " a ", "text": "b", "id": "1", "date": "x"}
    line |= {"at": "2026-04-02T00:30Z", "data": [{"k": 1}], "reply": "c", "time": 3}
    assert read(json.dumps(line), None) == ([line], {})


def test_values_survive_the_edges_of_chunks(read, monkeypatch):
    monkeypatch.setattr(unpacking, "CHUNK_BYTES", 7)
    monkeypatch.setattr("afterlog.services.ingest.importing.json_lines.MAX_LINE_CHARACTERS", 10)
    rows = [{"user": n * 10**9, "role": "user", "content": '"梅\\' * n} for n in range(1, 40)]
    assert read(json.dumps(rows, indent=1))[0] == [row["content"] for row in rows]


def test_broken_json_keeps_what_came_before_and_says_where_it_stopped(read):
    text = json.dumps([CHAT, CHAT], indent=1)
    for broken in (text[:-30], text.replace("},\n {", "}\n {")):
        contents, bad = read(broken)
        assert contents == ["你好", "Hello"]
        ((line, reason),) = bad.items()
        assert line > 17
        assert "the rest was not read" in reason


@pytest.mark.parametrize("form", ["[{}]", '{{"user": "mei", "messages": [{}]}}', "{}"])
def test_a_long_input_is_never_held_whole(tmp_path, monkeypatch, form):
    monkeypatch.setattr(json_documents, "HELD_CHARACTERS", 10_000)
    row = json.dumps({"user": "mei", "role": "user", "content": "x" * 2000})
    table = "user,role,content\n" + f"mei,user,{'x' * 2000}\n" * 10_000
    (tmp_path / "long").write_text(table if form == "{}" else form.format(",".join([row] * 10_000)))
    tracemalloc.start()
    try:
        with unpacking.open_source(str(tmp_path / "long")) as opened:
            count = sum(map(len, read_source(opened, ImportOptions(), Remarks())))
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert count == 10_000
    assert peak < 10_000_000


def test_a_session_named_after_a_list_too_long_to_hold_is_not_dropped_in_silence(read, monkeypatch):
    monkeypatch.setattr(json_documents, "HELD_CHARACTERS", 10)
    _, bad = read(json.dumps({"user": "mei", "messages": TURNS, "session": "s"}, indent=1))
    assert "session came too late" in next(iter(bad.values()))


def test_mem0s_get_all(read, remarks):
    common = {"hash": "9f", "metadata": None, "created_at": AT, "updated_at": AT}
    later = "2026-05-01T00:00:00+00:00"
    results = [
        common | {"id": "a", "memory": "Likes tea", "user_id": "mei", "run_id": "r"},
        common | {"id": "b", "memory": "Be brief", "agent_id": "bot", "updated_at": later},
        common | {"id": "c", "memory": "Hi", "user_id": "mei", "role": "assistant"},
        common | {"id": "d", "memory": "Away", "user_id": "mei", "expiration_date": "2020-01-01"},
        common | {"id": "e", "memory": None, "user_id": "mei"},
    ]
    messages, bad = read(json.dumps({"count": 4, "next": None, "results": results}), None)
    fields = "id", "user", "subject", "session", "role", "name", "content", "at"
    assert [tuple(map(m.get, fields)) for m in messages] == [
        ("a", "mei", None, "r", "user", "mem0", "Likes tea", AT),
        (f"b@{later}", None, "agent:bot", None, "user", "mem0", "Be brief", later),
        ("c", "mei", None, None, "assistant", None, "Hi", AT),
    ]
    assert (bad, remarks.skipped) == ({}, 2)
    assert read(json.dumps(results), None)[0] == messages


def test_openmemorys_export_goes_to_the_real_user_and_revives_nothing(read, remarks):
    memories = [
        {"id": state, "user_id": "uuid", "content": state, "state": state, "category_ids": []}
        for state in ("active", "deleted", "paused")
    ]
    export = {"user": {"id": "uuid", "user_id": "mei"}, "apps": [], "memories": memories}
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        archive.writestr("memories.json", json.dumps(export, indent=2))
        archive.writestr("memories.jsonl.gz", b"")
    (message,), _ = read(packed.getvalue(), None)
    assert (message["user"], message["content"], remarks.skipped) == ("mei", "active", 2)


@pytest.mark.parametrize(
    "more",
    [
        {"sent": True},
        {"day": "Monday", "Sent": False},
        {"date": "soon", "time": 3},
        {"ticket": True},
    ],
)
def test_what_cannot_be_a_time_or_a_session_is_kept_as_given(read, more):
    line = {"user": "mei", "role": "user", "content": "Hi", "id": "1"} | more
    assert read(json.dumps(line), None) == ([line], {})


def test_other_names_that_can_be_a_field_are_still_read_as_it(read):
    line = {"user": "mei", "role": "user", "content": "Hi", "id": "1"}
    given = line | {"ticket": "T1", "day": "Monday", "created_at": AT, "sent": True}
    stored = line | {"session": "T1", "date": "Monday", "at": AT, "sent": True}
    assert read(json.dumps(given), None) == ([stored], {})
    assert "not a date" in read(json.dumps(line | {"sent": "2026-13-45"}))[1][1]


@pytest.mark.parametrize("indent", [None, 1])
@pytest.mark.parametrize("end", [b"", b"\n"])
def test_one_fault_in_an_object_around_a_list_loses_no_more_than_in_an_array(read, indent, end):
    turns = [{"role": "user", "content": word} for word in ("one", "two", "three")]
    whole = json.dumps({"user": "mei", "id": "c1", "messages": turns}, indent=indent).encode()
    ids, _ = read(whole, "id")
    for damaged, kept, words in [
        (whole[: whole.index(b"three")], ids[:2], "the rest was not read"),
        (whole.replace(b'"three"', b"three"), ids[:2], "the rest was not read"),
        (whole[:-1], ids, "the rest was not read"),
        (whole.replace(b"one", b"\xe9"), ids[1:], "messages[0]: not valid UTF-8"),
    ]:
        found, bad = read(damaged + end, "id", encoding="utf-8")
        assert (found, [words in reason for reason in bad.values()]) == (kept, [True])


def test_nothing_is_made_of_a_value_that_was_cut_short(read, remarks):
    cut = json.dumps({"messages": TURNS, "customer_id": 417})[:-2]
    assert read(cut, "user", user="nobody")[0] == ["nobody"] * 2
    assert any("mended copy" in note for note in remarks.notes)
    assert read(json.dumps({"user": "mei", **TURNS[0], "data": TURNS})[:-9])[0] == []
