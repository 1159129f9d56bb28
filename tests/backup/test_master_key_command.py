"""A master key that a command prints: opening, failing, rotating and restoring."""

import asyncio
import base64
import logging
import os
import shlex
import subprocess
import traceback

import pytest

from afterlog import Memory
from afterlog.errors import ConfigurationError, ConflictError, UnavailableError
from afterlog.services.core.settings import load_settings
from afterlog.services.core.stores import master_key_of
from afterlog.streams.crypto import master_key
from deploy.local.worker import Worker
from tests.backup.test_backup import afterlog, on_stores
from tests.fleet.harness import running_servers, wait_until
from tests.markers import files_holding

OLD, NEW = (base64.b64encode(os.urandom(32)).decode() for _ in range(2))


class Vault:
    """It keeps its keys reversed, so that a search of the whole test's folder can find none."""

    def __init__(self, folder):
        self._file = folder / "vault"
        self.command = f"cat {shlex.quote(str(self._file))} | awk -F '' " + shlex.quote(
            '{ for (n = NF; n; n--) printf "%s", $n; print "" }'
        )
        self.hold(OLD)

    def hold(self, *keys):
        self._file.write_text("".join(f"{key[::-1]}\n" for key in keys))

    def seal(self):
        self._file.unlink()


@pytest.fixture
def vault(tmp_path, monkeypatch):
    monkeypatch.setenv("AFTERLOG_EMBEDDER", "none")
    monkeypatch.setattr(master_key, "_PAUSE_BETWEEN_COMMANDS", 0)
    return Vault(tmp_path)


def copies_of_the_keys(*folders):
    raw = [base64.b64decode(key) for key in (OLD, NEW)]
    forms = [OLD.encode(), NEW.encode(), *raw, *(key.hex().encode() for key in raw)]
    return files_holding(forms, *folders)


def contents(memory, user="mei"):
    return [message.content for message in memory.history(user=user)]


def test_a_store_lives_rotates_and_is_restored_with_no_key_on_disk(vault, tmp_path, monkeypatch):
    data, backup, restored = tmp_path / "data", tmp_path / "backup", tmp_path / "restored"
    monkeypatch.setenv("AFTERLOG_MASTER_KEY_COMMAND", vault.command)
    with Memory(data) as memory:
        memory.add("first", user="mei", session="1")
        for printed in ([OLD], [OLD, NEW]):
            vault.hold(*printed)
            with pytest.raises(ConflictError, match="print the new key first"):
                memory.privacy.rotate_master_key()
        vault.hold(NEW, OLD)
        assert memory.privacy.rotate_master_key().keys > 0
        assert memory.privacy.rotate_master_key().keys == 0
        vault.seal()  # It has all that it needs.
        memory.add("second", user="mei", session="2")
    vault.hold(NEW)
    assert "error" not in afterlog("--data", data, "export", backup)

    def restore(*options):
        return afterlog("--data", restored, "restore", backup, "--no-ledger", *options)

    assert "would put one on the disk" in restore("--master-key-file", backup)["error"]["message"]
    vault.hold(OLD)
    assert "Wrong master key" in restore()["error"]["message"] and not restored.exists()
    vault.hold(NEW)
    assert "error" not in restore()
    with Memory(restored) as memory:
        assert contents(memory) == ["first", "second"]
    monkeypatch.delenv("AFTERLOG_MASTER_KEY_COMMAND")
    with pytest.raises(ConfigurationError, match="master_key_command"):
        Memory(data)
    assert list(tmp_path.glob("*/master.key")) == copies_of_the_keys(tmp_path) == []


def test_a_store_moves_from_its_key_file_to_a_vault(vault, tmp_path, caplog):
    data = tmp_path / "data"
    with Memory(data) as memory:
        memory.add("first", user="mei")
    both = f"{vault.command}; cat {data}/master.key"
    with Memory(data, master_key_command=both) as memory:
        memory.privacy.rotate_master_key()
    assert "master.key is still on the disk" in caplog.text
    (data / "master.key").unlink()
    with Memory(data, master_key_command=vault.command) as memory:
        assert contents(memory) == ["first"]


@pytest.mark.parametrize("has_the_new_key", [True, False])
def test_no_key_that_is_minted_across_a_rotation_stays_under_the_old(
    vault, tmp_path, has_the_new_key
):
    async def rotate_within_the_next_put(runtime):
        keys, put = runtime.stores.keys, runtime.stores.keys.put

        async def late(minted):
            keys.put = put
            await asyncio.to_thread(memory.privacy.rotate_master_key)
            await put(minted)
            if not has_the_new_key:  # As in another process, whose vault is down.
                runtime.stores.master_key._materials = [base64.b64decode(OLD)]
                vault.seal()

        keys.put = late

    with Memory(tmp_path / "data", master_key_command=vault.command) as memory:
        vault.hold(NEW, OLD)
        on_stores(memory, rotate_within_the_next_put)
        if not has_the_new_key:
            with pytest.raises(UnavailableError):
                memory.add("first", user="mei")
            vault.hold(NEW)
        memory.add("first", user="mei")
    with Memory(tmp_path / "data", master_key=f"{'ab' * 32},{NEW}") as memory:
        memory.privacy.rotate_master_key()  # It unwraps every key.
        assert memory.audit.verify().ok and contents(memory) == ["first"]


def test_a_key_that_a_crash_left_under_the_old_stops_no_later_rotation(vault, tmp_path):
    async def put_under_the_old(runtime, key_id=None):
        subject_hash = runtime.journal.secret.subject_hash("default", "user:mei")
        held = await runtime.stores.keys.of_subject(subject_hash)
        key = next(each for each in held if each.session_hash and each.id != "al_orphan")
        key = key._replace(id=key_id or key.id)
        wrapped = master_key.MasterKey.parse(OLD, "").wrap(os.urandom(32), key.id)
        await runtime.stores.keys.put([key._replace(wrapped=wrapped)])

    vault.hold(NEW)
    with Memory(tmp_path / "data", master_key_command=vault.command) as memory:
        memory.add("first", user="mei")
        on_stores(memory, lambda runtime: put_under_the_old(runtime, "al_orphan"))
        vault.hold("ab" * 32, NEW)
        assert memory.privacy.rotate_master_key().keys > 0
        assert memory.audit.verify().ok and contents(memory) == ["first"]

        on_stores(memory, put_under_the_old)  # One that is needed is never passed over.
        vault.hold("cd" * 32, "ab" * 32)
        with pytest.raises(ConfigurationError, match="is not wrapped under the master key"):
            memory.privacy.rotate_master_key()


@pytest.mark.fleet
def test_a_fleet_rotates_with_no_restart_and_waits_out_its_vault(vault, tmp_path, request, caplog):
    servers = running_servers(request.config)
    settings = servers.new_store() | {"master_key_command": vault.command}
    del settings["master_key_file"]
    with Worker(tmp_path / "worker", settings) as worker, Memory(**settings) as server:
        server.add("first", user="mei", session="1")
        server.sync()
        vault.hold(NEW, OLD)
        with Memory(**settings) as operator:
            operator.add("second", user="mei", session="2")
            operator.privacy.rotate_master_key()
            vault.seal()
            operator.add("third", user="mei", session="3", wait=False)  # No worker can read it.
        with pytest.raises(UnavailableError, match="lacks a master key"):
            server.add("fourth", user="mei", session="4")
        assert "vault: No such file" in caplog.text
        wait_until(lambda: "master_key_command" in worker.log.read_text(), "the worker has asked")
        vault.hold(NEW)
        server.add("fourth", user="mei", session="4")
        assert contents(server) == ["first", "second", "third", "fourth"]
        assert server.admin.quarantine().total == 0
        with Memory(**settings) as fresh:
            assert fresh.audit.verify().ok
            fresh.rebuild()
            assert len(contents(fresh)) == 4
    assert copies_of_the_keys(tmp_path, servers.folder) == []
    servers.drop_databases(settings["clickhouse"]["database"])


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("echo 'permission denied' >&2; exit 2", "exit code 2. It said: permission denied"),
        (f"echo {'ab' * 32} {'secret/' * 9} >&2; exit 2", r"said: \[hidden\] secret/secret/"),
        ("no-such-vault read", "exit code 127.*no-such-vault"),
        (["no-such-vault", "read"], "cannot be started: No such file"),
        ("echo \0", "cannot be started"),
        ("kill -9 $$", "ended by signal 9"),
        ("false | cat", "printed nothing"),
        ("read passphrase", "exit code 1"),
        ("echo $KEY; exit 1", "exit code 1"),
        ("set -x; echo $KEY >/dev/null; exit 1", r"It said: \+ echo \[hidden\]"),
        ('echo "{\\"key\\": \\"$KEY\\"}"', "55 characters that are not a key"),
        ("echo $KEY | base64 -d", "not a key"),
        ("yes $KEY", "far more than a key"),
        (f"VAULT_TOKEN={OLD} sh -c 'exit 3'", "exit code 3"),
    ],
    ids=range(14),
)
async def test_a_failure_is_named_and_shows_no_key(command, cause, monkeypatch, caplog):
    monkeypatch.setenv("KEY", OLD)
    caplog.set_level(logging.INFO)
    settings = load_settings(master_key_command=command)
    with pytest.raises(ConfigurationError, match=f"The master_key_command .*{cause}") as failed:
        await master_key_of(settings)
    shown = "".join(traceback.format_exception(failed.value)) + caplog.text + repr(settings)
    assert OLD[:12] not in shown


async def test_a_command_that_hangs_is_stopped_with_its_children(tmp_path):
    command = f"echo {OLD}; sleep 600 & echo $! > {tmp_path}/pid; wait"
    settings = load_settings(master_key_command=command, master_key_timeout_seconds=1)
    with pytest.raises(ConfigurationError, match="no answer within 1 seconds") as failed:
        await master_key_of(settings)
    assert OLD not in str(failed.value)
    state = ["ps", "-o", "stat=", "-p", (tmp_path / "pid").read_text().strip()]
    wait_until(lambda: subprocess.run(state, capture_output=True).stdout[:1] in b"Z", "it ends")


async def test_a_list_needs_no_shell_and_an_agent_left_behind_is_not_waited_for(tmp_path):
    async def fingerprint(**given):
        return (await master_key_of(load_settings(**given))).fingerprint

    expected = await fingerprint(master_key=OLD)
    assert await fingerprint(master_key_command=["printf", "%s\r\n", OLD]) == expected
    lingering = f"sleep 600 >/dev/null & echo $! > {tmp_path}/pid; echo {OLD}"
    assert await fingerprint(master_key_command=lingering) == expected
    os.kill(int((tmp_path / "pid").read_text()), 9)


def test_settings_that_would_lose_the_store_are_refused(vault, tmp_path):
    with pytest.raises(ConfigurationError, match="another key the second time"):
        Memory(tmp_path / "data", master_key_command="head -c 32 /dev/urandom | base64")
    with pytest.raises(ConfigurationError, match="are both set"):
        Memory(tmp_path / "data", master_key_command=vault.command, master_key=OLD)
    with Memory(tmp_path / "data", master_key_command=vault.command) as memory:
        assert contents(memory) == []
