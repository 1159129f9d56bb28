from contextlib import closing

import pytest

from afterlog.services.ingest.importing.entries import ImportOptions, Remarks
from afterlog.services.ingest.importing.importer import DerivedIds, batched
from afterlog.services.ingest.importing.reading import read_source
from afterlog.services.ingest.importing.unpacking import open_source


@pytest.fixture
def remarks():
    return Remarks()


@pytest.fixture
def batches(tmp_path, remarks):
    def read(data, **options):
        path = tmp_path / "chats"
        path.write_bytes(data.encode() if isinstance(data, str) else data)
        with open_source(str(path)) as source, closing(DerivedIds()) as ids:
            return list(batched(read_source(source, ImportOptions(**options), remarks), ids))

    return read


@pytest.fixture
def read(batches):
    """Gives one field of each message, or with None all of it, and the reasons by line."""

    def read(data, field="content", **options):
        found = batches(data, **options)
        messages = [entry.message for batch in found for entry in batch.entries]
        values = [message.get(field) for message in messages] if field else messages
        return values, {bad.line: bad.reason for batch in found for bad in batch.bad_lines}

    return read
