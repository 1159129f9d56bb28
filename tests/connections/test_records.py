import base64
import json
from types import SimpleNamespace

import pytest

from afterlog.services.ingest.importing.entries import ImportOptions
from afterlog.services.ingest.kafka_consumer import RecordReader

AT = "2026-04-13T13:30:00+00:00"
SAID = {"role": "customer", "text": "你好"}
EVENT = {"specversion": "1.0", "id": "e1", "source": "/chat", "subject": "mei", "time": AT}


def read(value, user_from="subject", **fields):
    data = value if isinstance(value, bytes | None) else json.dumps(value).encode()
    usual = {"topic": "t", "partition": 0, "offset": 0, "timestamp": 1, "key": None, "headers": []}
    record = SimpleNamespace(value=data, **usual | fields)
    return RecordReader(ImportOptions(), user_from).read(record, 0)


def test_a_cloudevent_is_one_message_in_every_mode_and_at_every_offset():
    encoded = base64.b64encode(json.dumps(SAID).encode()).decode()
    first, *others = [
        read(EVENT | {"data": SAID}),
        read([EVENT | {"data": SAID}], offset=1),
        read(EVENT | {"data_base64": encoded}, offset=2),
        read(SAID, offset=3, headers=[(f"ce_{k}", v.encode()) for k, v in EVENT.items()]),
    ]
    assert [[entry.message for entry in each] for each in others] == [[first[0].message]] * 3
    assert first[0].message.pop("id") != read(EVENT | {"data": SAID, "id": "e2"})[0].message["id"]
    assert first[0].message == {"user": "mei", "role": "user", "content": "你好", "at": AT}


def test_plain_json_is_known_by_its_place_and_dated_by_its_record():
    def messages(offset):
        entries = read([SAID, SAID], "key", key=b"007", offset=offset, timestamp=1776087000000)
        return [entry.message for entry in entries]

    assert messages(1) == messages(1)
    assert len({message["id"] for message in messages(1) + messages(2)}) == 4
    assert {(message["user"], message["at"]) for message in messages(1)} == {("007", AT)}
    assert read(None) == []


@pytest.mark.parametrize(
    ("value", "reason"),
    [
        (b"\x00\x00\xff", "not UTF-8"),
        (b"", "not JSON"),
        (EVENT | {"data": SAID}, "has no user"),
        (EVENT | {"id": ""}, "an id and a source"),
        (EVENT, "must be a JSON object, not null"),
    ],
)
def test_a_bad_record_says_why(value, reason):
    (bad,) = read(value, user_from=None)
    assert reason in bad.reason


def test_half_an_emoji_costs_no_record():
    (entry,) = read(EVENT | {"data": SAID | {"text": "Broken mug \ud83d"}})
    assert entry.message["content"] == "Broken mug \ufffd"
