import pytest

from afterlog import Memory
from tests.enrichment.scripted import ScriptedLlm


@pytest.fixture(scope="module")
def server():
    with ScriptedLlm() as server:
        yield server


@pytest.fixture
def llm(server):
    server.scripts.clear()
    server.requests.clear()
    return server


@pytest.fixture(scope="module")
def memory(request, server, tmp_path_factory):
    """Under the module's own `LLM` settings."""
    settings = {"url": server.url, "model": "scripted", "retry_seconds": 0.01, **request.module.LLM}
    with Memory(tmp_path_factory.mktemp("store"), embedder="none", llm=settings) as memory:
        yield memory


@pytest.fixture
def user(request):
    return request.node.name
