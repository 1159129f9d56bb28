import os
import uuid

import pytest

from afterlog import Memory

# Before any framework is imported: none of them may report to its makers.
os.environ |= {
    "LANGSMITH_TRACING": "false",
    "LANGCHAIN_TRACING_V2": "false",
    "OPENAI_AGENTS_DISABLE_TRACING": "1",
}


class Store:
    def __init__(self, folder):
        self.folder = folder
        self.memory = Memory(folder)

    def restart(self):
        self.memory.close()
        self.memory = Memory(self.folder)
        return self.memory


@pytest.fixture(scope="package")
def store(tmp_path_factory):
    store = Store(tmp_path_factory.mktemp("store"))
    yield store
    store.memory.close()


@pytest.fixture
def memory(store):
    return store.memory


@pytest.fixture
def user():
    return f"customer-{uuid.uuid4().hex[:12]}"
