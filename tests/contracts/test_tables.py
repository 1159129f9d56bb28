import itertools

import pytest
import pytest_asyncio

from afterlog.errors import ConfigurationError, UnavailableError
from afterlog.projections.rows import Episode, Head, Rows
from afterlog.projections.stores.clickhouse.checkpoints import LostDataError
from afterlog.projections.stores.clickhouse.queries.audit import every_copy
from afterlog.projections.stores.clickhouse.schema import Schema
from afterlog.projections.stores.clickhouse.tables import Tables
from tests.contracts.rows import AWKWARD, entry, new_subject

pytestmark = pytest.mark.asyncio(loop_scope="module")

_partitions = itertools.count()


@pytest.fixture
def schema(stores):
    return Schema(stores.clickhouse, "this-store")


@pytest_asyncio.fixture(loop_scope="module")
async def tables(stores, schema):
    await schema.ensure(1)
    return Tables(stores.clickhouse, 1)


@pytest.fixture
def subject():
    return new_subject()


async def test_rows_come_back_as_they_went_in_and_only_once(tables, subject):
    entries = [entry(subject, n + 1, 10 * n) for n in range(3)]
    await tables.insert([*entries, entry(new_subject(), 1, 5)], [])
    await tables.insert(entries[1:], [])
    assert await tables.rows([subject], 100) == Rows.of(entries)
    assert await tables.record(subject, "record-2") == entries[1].record
    assert await tables.record(subject, AWKWARD) is None


async def test_reads_keep_to_their_bounds(tables, subject):
    entries = [entry(subject, n + 1, 10 * n) for n in range(4)]
    await tables.insert(entries, [])
    assert await tables.history(subject, 100, 0) == (Rows.of(entries), entries[-1].record.head)
    assert await tables.history(subject, 30, 1) == (Rows.of(entries[1:3]), entries[2].record.head)
    assert await tables.rows([subject], 31, start=20) == Rows.of(entries[2:])
    assert await tables.head(subject, 30) == entries[2].record.head
    assert await tables.head(subject, 0) == Head()


async def test_the_folds_state_is_found_for_thousands_of_subjects_at_once(tables):
    entries = [entry(new_subject(), 1, n) for n in range(3200)]
    await tables.insert(entries, [])
    records = {each.record.subject_hash: each.record for each in entries}
    found = await tables.state_records(list(records), 4000)
    assert {record.subject_hash: record for record in found} == records
    ids = {record.id_hashes[0]: subject for subject, record in records.items()}
    written = await tables.writes(ids | {"unwritten": new_subject()})
    assert {record.subject_hash: record for record in written} == records


async def test_a_checkpoint_never_moves_back(tables):
    partition, checkpoints = next(_partitions), tables.checkpoints
    start = await checkpoints.read(partition)
    ahead = await checkpoints.advance(partition, start, 50)
    await checkpoints.advance(partition, start, 20)
    assert (start.offset, await checkpoints.read(partition)) == (0, ahead)


async def test_losing_any_table_voids_the_checkpoint(stores, schema, tables):
    partition, checkpoints = next(_partitions), tables.checkpoints
    reached = await checkpoints.advance(partition, await checkpoints.read(partition), 50)
    await stores.clickhouse.command("DROP TABLE notes_g1 SYNC")
    await schema.ensure(1)
    assert (await checkpoints.read(partition)).offset == 0
    with pytest.raises(LostDataError):
        await checkpoints.advance(partition, reached, 60)


async def test_another_stores_tables_are_refused(stores, tables):
    with pytest.raises(ConfigurationError, match="another store"):
        await Schema(stores.clickhouse, "other-store").ensure(1)


async def test_an_error_does_not_quote_the_rows(stores, tables):
    with pytest.raises(UnavailableError) as caught:
        await stores.clickhouse.insert("checkpoints", [{"offset": "my secret address"}])
    assert "secret" not in str(caught.value) and caught.value.__cause__ is None


@pytest.mark.parametrize("lost", ["episodes_g1", "into_episodes_g1"])
async def test_a_lost_table_is_whole_after_a_crash_in_its_making(
    stores, schema, tables, subject, monkeypatch, lost
):
    real = stores.clickhouse.command

    async def crashing(sql, **parameters):
        if "ADD COLUMN" in sql:
            raise UnavailableError("The process died.")
        await real(sql, **parameters)

    await real(f"DROP TABLE {lost} SYNC")
    with monkeypatch.context() as patch:
        patch.setattr(stores.clickhouse, "command", crashing)
        with pytest.raises(UnavailableError, match="died"):
            await schema.ensure(1)
    written = entry(subject, 1, 0)
    written.episodes[0].reading = "marks"
    await tables.insert([written], [])  # From a worker that has yet to notice.
    await schema.ensure(1)
    await tables.insert([written], [])
    copies = await every_copy(tables, [subject], 0, 1)
    assert [row for row in copies if isinstance(row, Episode)] == written.episodes
