"""Whatever they are given, the parsers give an answer or one of Afterlog's own errors."""

import gzip
import io
import json
import zipfile
from contextlib import closing, suppress
from datetime import datetime
from pathlib import Path

import openpyxl
import pytest

from afterlog.api.chat_formats import check_message
from afterlog.api.recall import compile_filter
from afterlog.api.times import Clock, duration_us
from afterlog.errors import CorruptDataError
from afterlog.projections.extraction.money import find_amounts, find_money
from afterlog.projections.extraction.times import find_times, query_time
from afterlog.projections.fold.episodes import fold_messages
from afterlog.projections.rows import RecordRow
from afterlog.projections.rulebook.rulebook import Rulebooks
from afterlog.projections.stores import key_store as key_records
from afterlog.projections.text.terms import query_terms
from afterlog.services.core.settings import read_rules
from afterlog.services.features.changes import Cursor
from afterlog.services.features.tenant_wide import snapshot
from afterlog.services.ingest.importing.entries import ImportOptions, Remarks, parse_zone
from afterlog.services.ingest.importing.importer import DerivedIds, batched
from afterlog.services.ingest.importing.reading import read_source
from afterlog.services.ingest.importing.unpacking import open_source
from afterlog.services.masking import mask_messages, mask_text
from afterlog.services.retrieval import history
from afterlog.services.views import receipt_index
from afterlog.streams.control.log import ControlLog
from afterlog.streams.crypto.ciphers import StoreSecret
from afterlog.streams.crypto.data_keys import DataKey
from afterlog.streams.crypto.master_key import MasterKey
from afterlog.streams.crypto.sealing import Header, read_envelope, seal
from afterlog.streams.events.messages import LoggedMessage
from afterlog.streams.events.receipts import parse_receipt
from afterlog.streams.log.port import Record, Stored, StoredKey
from afterlog.streams.log.sqlite import SqliteLog, open_log_file
from tests.fuzz.mutation import EFFORT, TIMES, altered, babble, damaged, refused_clearly, rounds

pytestmark = pytest.mark.timeout(300 * EFFORT)

AT = "2025-03-01T09:30:00+08:00"
CALL = {"id": "c1", "type": "function", "function": {"name": "track", "arguments": '{"pin": 1234}'}}
MESSAGES = [
    {
        "role": "user",
        "content": "我的订单 ORD-123456",
        "id": "m1",
        "at": AT,
        "metadata": {"a": [1]},
    },
    {
        "role": "user",
        "content": [
            {"type": "text", "text": "hi"},
            {"type": "image_url", "image_url": {"url": "x"}},
        ],
    },
    {"role": "assistant", "content": None, "tool_calls": [CALL], "name": "bot", "intent": "track"},
    {
        "role": "assistant",
        "content": [{"type": "tool_use", "id": "c1", "name": "track", "input": {"a": 1}}],
    },
    {
        "role": "assistant",
        "refusal": "no",
        "function_call": CALL["function"],
        "audio": {"transcript": "no"},
    },
    {
        "role": "user",
        "content": [{"type": "tool_result", "tool_use_id": "c1", "content": [{"text": "ok"}]}],
    },
    {
        "role": "tool",
        "tool_call_id": "c1",
        "content": '{"status": "sent", "card": 4111111111111111}',
    },
    {"type": "function_call", "call_id": "c1", "name": "track", "arguments": "{}"},
    {"type": "function_call_output", "call_id": "c1", "output": {"status": "sent"}},
    {
        "type": "ai",
        "data": {"content": "ok", "tool_calls": [{"name": "track", "args": {}, "id": "c1"}]},
    },
]
DOCUMENTS = [
    [{"user": "mei", **message} for message in MESSAGES[:3]],
    [
        {
            "customer_id": 7,
            "conversation_id": "c",
            "messages": [{"sender": "customer", "text": "hi", "timestamp": 1740792600}],
        }
    ],
    [
        {
            "user": "mei",
            "conversations": [{"from": "human", "value": "hi", "time": "3/14/2025 9:30 PM"}],
        }
    ],
    [
        {
            "results": [
                {
                    "id": "x",
                    "memory": "likes tea",
                    "user_id": "mei",
                    "created_at": AT,
                    "metadata": {},
                }
            ]
        }
    ],
]
TABLE = [
    ["user", "session", "role", "content", "at"],
    ["mei", "s1", "客户", "订单, 没到", "2025年3月14日 下午3:30"],
    ["li", "s2", "agent", "Sorry", "14/03/2025 9:30"],
    [7, "s2", "user", "ok", 45730.5],
]


def zipped(members):
    with zipfile.ZipFile(data := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return data.getvalue()


def json_lines(values):
    return "\n".join(json.dumps(each, ensure_ascii=False) for each in values).encode()


def some_json(random):
    values = [altered(value, random) for value in random.choice(DOCUMENTS)]
    data = random.choice([json_lines(values), json.dumps(values, indent=1).encode()])
    return random.choice([data, damaged(data, random)])


def some_export(random):
    path = random.choice(sorted((Path(__file__).parents[1] / "importing" / "exports").iterdir()))
    if path.suffix == ".mbox" or random.random() < 0.2:
        return damaged(path.read_bytes(), random)
    return json.dumps(altered(altered(json.loads(path.read_bytes()), random), random)).encode()


def some_table(random):
    separator = random.choice(",;\t")
    rows = [
        TABLE[0],
        *([altered(c, random) if random.random() < 0.15 else c for c in row] for row in TABLE[1:]),
    ]
    text = "\r\n".join(separator.join(f'"{cell}"' for cell in row) for row in rows)
    data = text.encode(random.choice(["utf-8", "utf-8-sig", "utf-16", "gb18030"]))
    return random.choice([data, damaged(data, random)])


def some_archive(random):
    data = json_lines(DOCUMENTS[0])
    return damaged(random.choice([gzip.compress(data, mtime=0), zipped({"a.jsonl": data})]), random)


@pytest.fixture(scope="module")
def some_workbook():
    book = openpyxl.Workbook()
    for row in [*TABLE, ["mei", "s1", "user", "=1+1", datetime.fromisoformat("2025-03-14")]]:
        book.active.append(row)
    book.active.merge_cells("A2:A3")
    book.save(data := io.BytesIO())
    with zipfile.ZipFile(data) as archive:
        parts = {name: archive.read(name) for name in archive.namelist() if "docProps" not in name}

    def make(random):
        name = random.choice([*parts, *["xl/worksheets/sheet1.xml"] * 8])
        return zipped(parts | {name: damaged(parts[name], random)})

    return make


@pytest.mark.parametrize(
    ("kind", "count"),
    [("json", 100), ("table", 100), ("archive", 100), ("workbook", 30), ("export", 300)],
)
def test_files_to_import(kind, count, some_workbook, tmp_path):
    make = {
        "json": some_json,
        "table": some_table,
        "archive": some_archive,
        "export": some_export,
    }.get(kind, some_workbook)
    path, read = tmp_path / "chats", 0
    for random in rounds(count):
        path.write_bytes(data := make(random))
        options = ImportOptions(timezone=parse_zone(random.choice(["Asia/Shanghai", "-11:00"])))
        with refused_clearly(data), open_source(str(path)) as source, closing(DerivedIds()) as ids:
            for batch in batched(read_source(source, options, Remarks()), ids):
                batch.put_in_order()
                read += len(batch.entries)
    assert read > 0


def fold(messages, at):
    """An error here would put an acknowledged message in quarantine."""
    masked = mask_messages(messages)
    logged = [(n, LoggedMessage(id=f"m{n}", at=at, message=m)) for n, m in enumerate(masked)]
    place = {"subject_hash": "", "seq": 1, "offset": 0, "recorded_us": 0, "key_id": ""}
    record = RecordRow(**place, id="", type="", chain="", session_hash="")
    origin = place | dict.fromkeys(("tenant", "subject", "session", "actor"), "")
    entry = fold_messages(record, origin, logged, "{}", RULEBOOK)
    assert len(entry.episodes) == len(messages)
    for row in entry.statements:
        times = row.valid_from_us, row.valid_to_us or 0, row.due_us or 0
        assert all(abs(micros) < 2**63 for micros in times), "ClickHouse would refuse it"


RULEBOOK = Rulebooks({})["default"]


def test_a_message_that_is_accepted_can_be_masked_and_folded():
    for random in rounds(500):
        message = altered(random.choice(MESSAGES), random)
        with refused_clearly(message):
            fold([check_message(message, "message").message], AT)


def test_the_rules_read_any_text_at_any_time():
    for random in rounds(300):
        at = datetime.fromisoformat(random.choice([AT, AT, *TIMES[:3]]))
        turns = [
            {"role": role, "content": babble(random)} for role in ("assistant", "user", "user")
        ]
        with refused_clearly((turns, at)):
            fold(turns, at)
            for text in (turn["content"] for turn in turns):
                found = *find_times(text, at), *find_money(text), *find_amounts(text)
                assert all(0 <= each.span[0] < each.span[1] <= len(text) for each in found)
                query_time(text, at), query_terms(text)
                assert mask_text(mask_text(text)) == mask_text(text)


@pytest.mark.parametrize(
    ("parse", "good"),
    [
        (parse_receipt, f"al_r_{'a' * 32}_{'b' * 24}"),
        (Cursor.parse, f"{'a' * 24}.17.0"),
        (receipt_index.read_cursor, "1740792600000000_abc"),
        (history._read_cursor, "c62f3_1f_0"),
        (lambda cursor: snapshot.read_cursor(cursor, 0, ""), "c1.-17.abc"),
        (parse_zone, "UTC+08:00"),
        (parse_zone, "Asia/Shanghai"),
        (read_rules, '[entities.ticket]\npattern = "T-[0-9]+"\n[attributes.size]\nttl = "30d"'),
    ],
)
def test_short_strings(parse, good):
    parse(good)
    for random in rounds(60 if parse is read_rules else 300):
        with refused_clearly(text := damaged(good, random)):
            parse(text)


def test_durations():
    for random in rounds(300):
        with refused_clearly(text := damaged("30d", random)), suppress(ValueError):
            assert 0 <= duration_us(text) < 2**63


def test_a_filter_that_is_accepted_can_be_applied_to_any_metadata():
    spec = {
        "$or": [{"a.b": {"gte": 2, "in": [1]}}, {"$not": {"c": {"contains": "x", "exists": True}}}]
    }
    for random in rounds(500):
        changed, metadata = altered(spec, random), altered({"a": {"b": 3}, "c": ["x"]}, random)
        try:
            matches = compile_filter(changed)
        except ValueError:
            continue
        assert matches(metadata) in (True, False)


def test_any_damage_to_a_record_is_noticed():
    secret, key = StoreSecret(bytes(32)), DataKey("k", bytes(32))
    record = seal(b"{}", "ab" * 16, Header("id", "messages", 1, 0, "k", "", ["h"]), key, secret)
    for random in rounds(500):
        value = damaged(record.value, random)
        if value != record.value:
            with pytest.raises(CorruptDataError):
                read_envelope(Stored(0, record.key, value), secret)


def test_damaged_records_of_the_key_topic_are_passed_over():
    (record,) = key_records.encode(StoredKey("id", "subject", "session", bytes(60)))
    for random in rounds(300):
        value = random.choice(
            [
                damaged(record.value, random),
                json.dumps(altered(json.loads(record.value), random)).encode(),
            ]
        )
        with refused_clearly(value):
            assert len(list(key_records.decode([Stored(0, record.key, value)]))) <= 1


async def test_a_store_opens_whatever_another_program_put_in_its_control_log(tmp_path):
    file, master = open_log_file(tmp_path / "log.sqlite"), MasterKey([bytes(32)])
    log = SqliteLog(file, "control")
    created = (await ControlLog.open(log, master, 1, Clock())).created
    rotation = {"at": AT, "wrapped_secret": "AAAA", "master_fingerprint": "x"}
    await log.append([
        Record(
            random.choice([key := b"master-key-rotated/1", damaged(key, random)]),
            json.dumps(altered(rotation, random)).encode() + bytes(16),
        )
        for random in rounds(100)
    ])  # fmt: skip
    try:
        assert (await ControlLog.open(log, master, 1, Clock())).created == created
    finally:
        await file.close()
