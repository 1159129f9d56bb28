import pytest

from deploy.local.worker import Worker
from tests.fleet.harness import running_servers


@pytest.fixture(scope="module")
def servers(request):
    servers = running_servers(request.config)
    yield servers
    servers.drop_databases()


@pytest.fixture
def settings(servers):
    return servers.new_store()


@pytest.fixture
def start_worker(tmp_path):
    workers = []

    def start(settings, *arguments):
        workers.append(Worker(tmp_path / f"worker-{len(workers)}", settings, *arguments))
        return workers[-1]

    yield start
    for worker in workers:
        worker.kill()
