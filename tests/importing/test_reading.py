import gzip
import io
import json
import os
import tracemalloc
import zipfile
from contextlib import closing

import pytest

from afterlog.api.validation import MAX_REQUEST_BYTES
from afterlog.errors import InvalidInputError
from afterlog.services.ingest.importing.entries import ImportOptions, Remarks
from afterlog.services.ingest.importing.importer import BATCH_LINES, DerivedIds, batched
from afterlog.services.ingest.importing.reading import read_source
from afterlog.services.ingest.importing.unpacking import Source

SAID = ["我的订单KX-2291想改寄到苏州", "谢谢", "one\u2028line", "Bye"]


def line(content, **more):
    return json.dumps(
        {"user": "mei", "role": "user", "content": content, **more}, ensure_ascii=False
    )


def text_of(said):
    return "".join(line(content) + "\n" for content in said)


def zipped(name, text):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        archive.writestr(name, text)
    return packed.getvalue()


TEXT = text_of(SAID)


FORMS = {
    "plain": TEXT.encode(),
    "no last newline": TEXT.rstrip().encode(),
    "CRLF": TEXT.replace("\n", "\r\n").encode(),
    "CR": TEXT.replace("\n", "\r").encode(),
    "blank lines": ("\n" + TEXT.replace("\n", "\n \t\n")).encode(),
    "joined, each with a BOM": b"".join(text_of([s]).encode("utf-8-sig") for s in SAID),
    "GBK": TEXT.encode("gb18030"),
    "an array": f"[{','.join(map(line, SAID))}]".encode(),
    "an indented array": json.dumps([json.loads(line(s)) for s in SAID], indent=2).encode(),
    "indented objects": "".join(json.dumps(json.loads(line(s)), indent=1) for s in SAID).encode(),
    "in an object": ('{"messages": [\n' + ",\n".join(map(line, SAID)) + "\n]}").encode(),
    "gzip": gzip.compress(TEXT.encode()),
    "joined gzips": b"".join(gzip.compress(text_of([s]).encode()) for s in SAID) + b"\0" * 9,
    **{f"zipped as {name}": zipped(name, TEXT) for name in ("./chats.jsonl", "a//chats.jsonl")},
    "gzipped UTF-16": gzip.compress(TEXT.encode("utf-16")),
    **{name: TEXT.encode(name) for name in ("utf-16", "utf-16-le", "utf-16-be", "utf-32")},
}


@pytest.mark.parametrize("form", FORMS)
def test_every_way_of_saving_gives_the_same_messages_and_ids(read, form):
    assert read(FORMS[form]) == (SAID, {})
    assert read(FORMS[form], field="id") == read(TEXT, field="id")


def test_characters_and_line_endings_survive_the_edges_of_chunks(read):
    said = [f"{n}号包裹到了苏州" for n in range(6000)]
    data = (text_of(said) + "oops").replace("\n", "\r\n").encode()
    for form in (data, gzip.compress(data)):
        contents, bad = read(form)
        assert (contents, list(bad)) == (said, [6001])


@pytest.mark.parametrize(
    ("bad", "reason"),
    [
        (b'{"user": "mei",', "not JSON"),
        (b"[1, 2]", "must be a JSON object, not an array"),
        (b'{"content": "caf\xe9"}', "not valid UTF-8"),
        (b'{"user": "mei\\ud800", "content": "Hello"}', "surrogate"),
        (b'{"metadata": {"parcel": 9400111899223197428490}}', "put it in quotes"),
        (b'{"a":' * 300 + b"1" + b"}" * 300, "nested deeper than 64"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_line_is_named_and_its_neighbours_are_kept(read, bad, reason):
    contents, found = read(b"\n".join([line("你好").encode(), b"", bad, line("b").encode()]))
    assert (contents, list(found)) == (["你好", "b"], [3])
    assert reason in found[3]


def test_a_bad_first_line_does_not_condemn_the_file(read):
    for first in ("Exported on Monday, by Ann", "[1, 2]", "[]", "{"):
        contents, bad = read(f"{first}\n{TEXT}")
        assert (contents, list(bad)) == (SAID, [1])


def test_a_giant_line_is_refused_without_being_held(read):
    data = gzip.compress(text_of(["a", "x" * 40_000_000, "b"]).encode(), 1)
    tracemalloc.start()
    try:
        result = read(data)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert result == (["a", "b"], {2: "too long: the limit is 512 KiB a message"})
    assert peak < 10_000_000


def test_gbk_is_known_however_late_it_first_shows(read):
    said = [*["Hello"] * 3000, SAID[0], "谢谢"]
    assert read(text_of(said).encode("gbk")) == (said, {})


@pytest.mark.parametrize(
    ("encoding", "said"),
    [
        ("cp1252", "I’d like a café crème, s’il vous plaît"),
        ("cp1251", "Где мой заказ номер пять"),
        ("big5", "我的訂單還沒有到，請幫我查一下"),
        ("euc-kr", "제 주문이 아직 도착하지 않았습니다"),
        ("euc-jp", "注文がまだ届いていません"),
        ("shift-jis", "注文がまだ届いていません"),
    ],
)
def test_other_encodings_are_read_and_named(read, remarks, encoding, said):
    data = text_of([said, "Bye"]).encode(encoding)
    assert read(data) == read(data, encoding=encoding) == ([said, "Bye"], {})
    assert any("The text is read as" in note and "--encoding" in note for note in remarks.notes)


@pytest.mark.parametrize(
    ("encoding", "said"),
    [("gbk", text) for text in ("你好", "好的", "退款", "到了吗", "张伟")]
    + [
        ("cp1252", text)
        for text in ("café", "It cost £20 last week", "I’d like", "José Muñoz", "Müller", "très")
    ],
)
def test_a_word_or_two_is_enough_for_the_usual_encodings(read, encoding, said):
    assert read(f"user,role,text\nmei,user,{said}\n".encode(encoding)) == ([said], {})


def test_what_fits_several_encodings_is_not_guessed(read):
    data = text_of(["mulţumesc", "Bye"]).encode("cp1250")
    contents, bad = read(data)
    assert (contents, "could be in" in bad[1], "--encoding" in bad[1]) == (["Bye"], True, True)
    assert read(data, encoding="cp1250")[0] == ["mulţumesc", "Bye"]


@pytest.mark.parametrize(
    ("encoding", "said"), [("cp1252", "déjà très énervé à côté"), ("gbk", SAID[0])]
)
def test_utf8_that_is_joined_to_another_encoding_is_not_garbled(read, encoding, said):
    joined = text_of(["café" if encoding == "cp1252" else "你好"]).encode()
    contents, bad = read(text_of([said] * 3).encode(encoding) + joined)
    assert (contents, list(bad)) == ([said] * 3, [4])


def test_one_damaged_line_casts_no_doubt_on_a_utf8_file(read):
    contents, bad = read(text_of(["café", "спасибо"]).encode() + b'{"content": "\xff"}')
    assert (contents, list(bad)) == (["café", "спасибо"], [3])


@pytest.mark.parametrize(
    ("encoding", "words"),
    [("gbk", "is in UTF-8, not gbk"), ("klingon", "not known"), ("base64", "not known")],
)
def test_a_wrong_encoding_is_refused(read, encoding, words):
    with pytest.raises(InvalidInputError, match=words):
        read(TEXT, encoding=encoding)


def test_a_truncated_gzip_keeps_its_whole_lines_and_says_where_it_ends(read):
    said = [f"parcel {n * 7919}" for n in range(2000)]
    data = gzip.compress(text_of(said).encode())
    contents, bad = read(data[: len(data) // 2])
    assert len(contents) > 500
    assert contents == said[: len(contents)]
    assert bad == {len(contents) + 1: "the gzip data is cut short here, so the rest is missing"}


def test_a_garbled_gzip_gives_nothing(read):
    garbled = gzip.compress(TEXT.encode(), compresslevel=0).replace(b"2291", b"2297")
    with pytest.raises(InvalidInputError, match=r"Nothing was imported.*damaged"):
        read(garbled)


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (b"PK\x03\x04\x14\0", "not a zip file"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1", "Save it as .xlsx"),
        (b"BZh91AY", "bzip2"),
        (b"\x1f\x8b\x08", "cut short"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 30 else "",
)
def test_another_format_is_named(read, data, words):
    with pytest.raises(InvalidInputError, match=words):
        read(data)


def test_derived_ids_are_the_same_in_every_release(read):
    assert read(text_of(["Hello"] * 2), field="id")[0] == [
        "al_mcf003d90fdd3520e511e33cc",
        "al_m84ce8fa6cd85e91723f2d54e",
    ]


def test_derived_ids_ignore_spelling_and_other_lines(read):
    respelled = '{"content":"\\u8c22\\u8c22","id":null,"role":"user","user":"mei"}'
    assert read(respelled, field="id")[0] == read(TEXT, field="id")[0][1:2]


def test_identical_lines_have_different_ids_however_far_apart(read):
    ids, _ = read(text_of(map(str, range(1500))) * 2 + line("a", id="007"), field="id")
    assert len(set(ids)) == 3001
    assert ids[-1] == "007"


def test_batches_keep_within_the_limits_of_a_request(batches):
    found = batches(text_of(["x" * 500_000] * 20 + ["y"] * 2500))
    assert [entry.place.line for batch in found for entry in batch.entries] == list(range(1, 2521))
    for batch in found:
        assert len(batch.entries) <= BATCH_LINES
        assert len(json.dumps([entry.message for entry in batch.entries])) < MAX_REQUEST_BYTES


def test_a_line_from_a_slow_pipe_is_not_kept_waiting_for_the_next():
    reading, writing = os.pipe()
    with (
        os.fdopen(reading, "rb"),
        os.fdopen(writing, "wb", 0) as pipe,
        closing(DerivedIds()) as ids,
    ):
        pipe.write(TEXT.encode()[:100])
        coming = batched(read_source(Source("pipe", reading), ImportOptions(), Remarks()), ids)
        first = next(batch for batch in coming if batch.entries)
        pipe.write(TEXT.encode()[100:])
        pipe.close()
        rest = [entry for batch in coming for entry in batch.entries]
    assert [entry.message["content"] for entry in first.entries] == SAID[:1]
    assert [entry.message["content"] for entry in rest] == SAID[1:]


@pytest.mark.parametrize("frame", ["%s\n", "[%s]"], ids=["lines", "document"])
def test_half_an_emoji_is_imported_as_the_replacement_character(read, frame):
    said = {"user": "mei", "role": "user", "content": "\udcff 😀 \\ud83d \ud83d"}
    assert read(frame % json.dumps(said)) == (["\ufffd 😀 \\ud83d \ufffd"], {})
