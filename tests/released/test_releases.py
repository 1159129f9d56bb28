"""What was written against a release keeps working, and what it stored keeps opening."""

import json
import shutil
import tarfile
from pathlib import Path

import pytest

from afterlog import Memory
from afterlog.services.cli.main import run
from afterlog.streams.events import Versioned, decode
from tests.released.interface import breaks, describe
from tests.released.story import answers

RELEASES = sorted(file.parent for file in Path(__file__).parent.glob("*/interface.json"))

DELIBERATE = {
    # It takes several files, and so still one.
    "command afterlog import accepts file as list[str], not str",
    # None still means "application", but for a key that is bound to a subject it means "user": a
    # customer's word must not count as verified. The changelog has the upgrade step.
    "command afterlog remember has None for --source by default, not 'application'",
    "python afterlog.AsyncMemory.remember has None for source by default, not 'application'",
    "python afterlog.Memory.remember has None for source by default, not 'application'",
    "route /v1/remember has None for source by default, not 'application'",
    # It reads every language. A store is embedded again, and answers meanwhile.
    "settings has 'built-in' for embedder by default, not 'Xenova/all-MiniLM-L6-v2'",
    # Whatever needs the tables sooner asks for a flush, so no call waits longer for it.
    "settings has 10 for flush_seconds by default, not 1",
    # These defaults were applied after parsing, or are now. Leaving the option out means the same.
    "command afterlog brief has 1000 for --budget by default, not None",
    "command afterlog handover has 1000 for --budget by default, not None",
    "command afterlog policies list has None for --subject by default, not 'shared:policies'",
    *(
        f"python afterlog.{face}.{difference}"
        for face in ("Memory", "AsyncMemory")
        for difference in (
            # These two defaults are spelled as their routes have them, and mean the same.
            "documents.list has [''] for prefix by default, not ''",
            "policies.list has None for subject by default, not 'shared:policies'",
            # None was always refused.
            "audit.changes accepts since as datetime | str, not None | datetime | str",
        )
    ),
}


@pytest.fixture(params=RELEASES, ids=lambda folder: folder.name)
def release(request):
    return request.param


def read(file):
    return json.loads(file.read_text(encoding="utf-8"))


def as_far_as(new, old):
    """`new` without the fields that `old` lacks, since a release may add some."""
    if isinstance(new, dict) and isinstance(old, dict):
        return {key: as_far_as(new[key], old[key]) for key in old if key in new}
    if isinstance(new, list) and isinstance(old, list) and len(new) == len(old):
        return list(map(as_far_as, new, old))
    return new


def assert_whole(folder, release):
    frozen = read(release / "answers.json")
    with Memory(folder, embedder="none") as memory:
        found = answers(memory, frozen["receipts"])
        assert as_far_as(found, frozen["answers"]) == frozen["answers"]
        assert memory.add({"role": "user", "content": "Again", "id": "m1"}, user="mei").duplicates
        memory.add("It is in LK0077", user="new")
        assert [fact.value for fact in memory.facts(user="new")] == ["LK0077"]
        assert memory.audit.verify().ok


def test_there_is_a_release():
    assert RELEASES


def test_its_store_opens_whole_and_so_does_its_backup(release, tmp_path):
    store, restored = tmp_path / "store", tmp_path / "restored"
    with tarfile.open(release / "store.tar.xz") as archive:
        archive.extractall(store, filter="tar")
    assert_whole(store, release)

    backup, key = release / "store.backup", store / "master.key"
    options = ["--master-key-file", str(key), "--no-ledger"]
    assert run(["--data", str(restored), "restore", str(backup), *options]) == 0
    shutil.copy(key, restored)
    assert_whole(restored, release)


def test_its_events_are_read_as_they_were_written(release):
    for name, data in read(release / "events.json").items():
        kind, version = name.split()
        event = decode(Versioned, kind, int(version), data.encode())
        if event.version == int(version):
            assert as_far_as(json.loads(event.encode()), json.loads(data)) == json.loads(data)


def test_every_released_interface_is_all_there():
    current, broken = describe(), set()
    for file in Path(__file__).parent.glob("*/interface*.json"):
        # An event's earlier version lives on as an upcast, which the test above exercises.
        released = {
            name: entry
            for name, entry in read(file).items()
            if not (name.startswith("event ") and _has_a_later_version(name, current))
        }
        broken.update(breaks(released, current))
    assert broken == DELIBERATE


def _has_a_later_version(name, current):
    return name not in current and any(n.startswith(name.rstrip("0123456789")) for n in current)


@pytest.mark.parametrize(
    ("later", "broken"),
    [
        ({"order": ["a", "b"], "takes": ["a", "b", "c"], "gives": ["x", "y"]}, []),
        (None, ["f is gone"]),
        ({"order": ["a"], "takes": ["a"]}, ["f no longer gives x"]),
        ({"order": ["a"], "takes": ["a"], "gives": ["x"], "needs": ["a"]}, ["f now needs a"]),
        (
            {"order": ["b", "a"], "takes": ["b"], "gives": ["x"]},
            ["f no longer takes a", "f has changed the order of its arguments"],
        ),
    ],
)
def test_a_break_is_told_from_an_addition(later, broken):
    released = {"f": {"order": ["a"], "takes": ["a"], "gives": ["x"]}}
    assert list(breaks(released, {"f": later} if later else {})) == broken


@pytest.mark.parametrize(
    ("narrow", "wide"),
    [
        ("str", "None | str"),
        ("int", "float"),
        ("'a'", "'a' | 'b'"),
        ("'a' | 'b'", "str"),
        ("list['a']", "Sequence[str]"),
        ("dict[str, int]", "Mapping[str, Any]"),
    ],
)
def test_an_argument_may_widen_and_a_result_may_narrow(narrow, wide):
    def changes(side, was, now):
        return list(breaks({"f": {side: {"a": was}}}, {"f": {side: {"a": now}}}))

    assert changes("accepts", narrow, wide) == changes("returns", wide, narrow) == []
    assert changes("accepts", wide, narrow) == [f"f accepts a as {narrow}, not {wide}"]
    assert changes("returns", narrow, wide) == [f"f returns a as {wide}, not {narrow}"]


def test_a_new_default_and_a_tighter_limit_are_breaks():
    def entry(default, **bounds):
        return {"f": {"accepts": {"a": "int"}, "defaults": {"a": default}, "limits": {"a": bounds}}}

    assert list(breaks(entry("1", le=5), entry("1", le=9))) == []
    assert list(breaks(entry("1", le=5), entry("2", le=4, ge=1))) == [
        "f has 2 for a by default, not 1",
        "f limits a by le=4, not 5",
        "f limits a by ge=1, not None",
    ]
