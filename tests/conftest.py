import os
from pathlib import Path

import pytest
from hypothesis import settings

from afterlog.projections.embedding import hub
from afterlog.projections.embedding.encoder import VOCABULARY_FILE, WEIGHTS_FILE
from afterlog.projections.embedding.hub import READER_MODEL
from afterlog.services.cli.options import collect_less_often

collect_less_often()
settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_sessionstart(session):
    """A store with no embedder reads only with a cached encoder, so fetch it before any test."""
    for name in (WEIGHTS_FILE, VOCABULARY_FILE):
        hub.fetch(READER_MODEL, name)


@pytest.fixture(scope="session")
def data_folder():
    """The public data sets, which are not part of the repository. See docs/benchmarks.md."""
    folder = os.environ.get("DATASETS")
    if not folder or not Path(folder).is_dir():
        pytest.skip("set DATASETS to the folder of public data sets")
    return Path(folder)


@pytest.fixture
def default_rules_again(memory):
    """For tests that reprocess a store which the next test will use."""
    yield
    if memory.generations.list()[-1].rules["rules"]:
        memory.reprocess({})
    for generation in memory.generations.list():
        if generation.status != "live":
            memory.generations.drop(generation.number)
