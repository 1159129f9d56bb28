"""What release 0.1's own code stored opens whole. `deployment.py` says how it was written."""

import asyncio
import base64
import json
import shutil
import tarfile
from pathlib import Path

import pytest

from afterlog import Memory
from afterlog.errors import ConflictError
from afterlog.services.cli.main import run
from deploy.local.stack import write_settings
from deploy.local.worker import Worker
from tests.fleet.harness import PATIENCE, running_servers
from tests.released.deployment import NAME, answers, dump_kafka, load_fleet
from tests.released.test_releases import as_far_as

OWN = {"embedder": "none", "purge_delay_seconds": 0}


@pytest.fixture
def frozen(tmp_path):
    with tarfile.open(Path(__file__).parent / "0.1" / "deployment.tar.xz") as archive:
        archive.extractall(tmp_path, filter="tar")
    return tmp_path


def read(file):
    return json.loads(file.read_text(encoding="utf-8"))


def assert_answers(memory, given):
    assert as_far_as(answers(memory, given["receipts"]), given["answers"]) == given["answers"]


def assert_whole(memory, given):
    assert_answers(memory, given)
    memory.sync(timeout=PATIENCE)
    assert {each.state for each in memory.privacy.erasures().items} == {"done"}
    assert memory.audit.verify().ok

    assert memory.add({"role": "user", "content": "Again", "id": "m1"}, user="late").duplicates
    memory.add("Remember me", user="quiet")
    assert "Remember me" not in [each.content for each in memory.history(user="quiet")]
    with pytest.raises(ConflictError, match="hold"):
        memory.erase(user="mei")

    memory.add("It is in LK0077", user="back", session="a")
    memory.forget("m1", user="back", wait=True)
    memory.erase(user="host", wait=True)
    assert_erased(memory)
    memory.rebuild()
    assert_erased(memory)
    assert memory.audit.verify().ok


def assert_erased(memory):
    assert [each.content for each in memory.history(user="back")] == ["It is in LK0077"]
    for user in ("host", "visitor-2", "doomed", "gone"):
        assert not memory.history(user=user)
    assert [each.content for each in memory.history(user="twice")] == ["I live in Oslo"]


def test_an_embedded_store(frozen):
    with Memory(frozen / "store", **OWN) as memory:
        assert_whole(memory, read(frozen / "store.json"))


@pytest.mark.parametrize(("kind", "key"), [("store", "store/master.key"), ("fleet", "fleet.key")])
def test_a_backup(frozen, kind, key):
    restored, options = frozen / "restored", ["--master-key-file", str(frozen / key), "--no-ledger"]
    assert run(["--data", str(restored), "restore", str(frozen / f"{kind}.backup"), *options]) == 0
    shutil.copy(frozen / key, restored / "master.key")
    with Memory(restored, **OWN) as memory:
        assert_answers(memory, read(frozen / f"{kind}.json"))
        assert memory.audit.verify().ok


@pytest.mark.fleet
def test_a_fleet_that_was_stopped_in_the_middle_of_its_work(request, frozen, capsys):
    servers, given = running_servers(request.config), read(frozen / "fleet.json")
    request.addfinalizer(lambda: servers.drop_databases(NAME))
    settings = servers.settings(NAME) | OWN | {"patience_seconds": PATIENCE}
    settings["master_key_file"] = str(frozen / "fleet.key")
    load_fleet(given, settings)
    config = write_settings(frozen / "afterlog.toml", settings)
    code, said = run(["doctor", "--config", str(config)]), capsys.readouterr().out
    assert code == 0 and "The store: ok" in said, said
    assert len(keys_in(asyncio.run(dump_kafka(settings)))) == 1
    with Worker(frozen / "worker", settings), Memory(**settings) as memory:
        assert_whole(memory, given)
        for number in range(30):
            memory.add("Hello", user="new", session=str(number))

    # New keys are spread, and compaction will take an old one that is destroyed.
    (before,), after = keys_in(given["kafka"]), keys_in(asyncio.run(dump_kafka(settings)))
    assert len(after) == len(given["kafka"][f"{NAME}.events"]["partitions"]) > 1
    assert all(living(partition) - living(before) for partition in after)
    marked = {key["id"] for each in after for key in each.values() if not key["wrapped"]}
    assert marked & living(before)
    assert not marked & set().union(*map(living, after))


def keys_in(topics):
    """For each partition of the key topic, what compaction would leave."""
    return [
        {
            name: key
            for name, value in records
            if (key := json.loads(base64.b64decode(value)))  # A nudge is empty.
        }
        for records in topics[f"{NAME}.keys"]["partitions"]
    ]


def living(partition):
    return {key["id"] for key in partition.values() if key["wrapped"]}
