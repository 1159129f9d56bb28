"""TLS and logins, against servers that insist on them."""

import copy

import pytest

from afterlog import Memory
from afterlog.errors import ConfigurationError, UnavailableError
from deploy.local.server import HOST
from tests.fleet.certificates import write_certificate
from tests.fleet.harness import PASSWORD, PATIENCE, wait_until
from tests.fleet.tls_proxy import tls_proxy

pytestmark = pytest.mark.fleet


@pytest.fixture
def secure(servers, settings):
    trust = {"ca_file": str(servers.certificates / "cert.pem")}
    identity = {"cert_file": trust["ca_file"], "key_file": str(servers.certificates / "key.pem")}
    login = {"username": "mei", "password": PASSWORD}
    settings["kafka"] |= {"servers": f"{HOST}:{servers.secure_kafka}", "tls": True} | trust | login
    settings["redis"] |= (
        {"url": f"rediss://{HOST}:{servers.secure_redis}"} | trust | identity | login
    )
    with tls_proxy(servers.clickhouse.port, servers.certificates) as port:
        settings["clickhouse"] |= {"url": f"https://{HOST}:{port}"} | trust | identity
        yield settings


def changed(settings, server, **changes):
    settings = copy.deepcopy(settings)
    settings[server] |= changes
    return settings


def test_a_worker_and_a_client_work_over_tls_with_logins(secure, start_worker):
    worker = start_worker(secure)
    with Memory(**secure) as memory:
        assert memory.add("Order ORD-789012 is late", user="mei").readable
        memory.sync(timeout=PATIENCE)
        assert "ORD-789012" in memory.context("Where is it?", user="mei").text
    assert wait_until(lambda: worker.partitions, "it has logged its share") == [0, 1]
    assert PASSWORD not in worker.log.read_text()


@pytest.mark.parametrize("server", ["kafka", "redis", "clickhouse"])
def test_a_wrong_password_or_authority_is_refused(secure, server, tmp_path):
    with pytest.raises(
        (ConfigurationError, UnavailableError), match=f"{server}.password"
    ) as caught:
        Memory(**changed(secure, server, password="not-this-one"))
    assert "not-this-one" not in str(caught.value)
    stranger = write_certificate(tmp_path) / "cert.pem"
    with pytest.raises(UnavailableError, match=f"(?i){server}"):
        Memory(**changed(secure, server, ca_file=stranger))
    with pytest.raises(ConfigurationError, match=f"{server}.ca_file"):
        Memory(**changed(secure, server, ca_file=__file__))
