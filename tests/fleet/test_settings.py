import re

import pytest

from afterlog.errors import ConfigurationError
from afterlog.services.core.settings import load_settings

SHORT = {"kafka": "k1:9092, k2:9092", "redis": "redis://r", "clickhouse": "https://c:8443"}


def test_addresses_alone_make_a_fleet():
    settings = load_settings(**SHORT)
    assert settings.is_fleet and not load_settings().is_fleet
    assert settings.kafka.servers == "k1:9092,k2:9092"
    assert settings.clickhouse.uses_tls and not settings.redis.uses_tls


def test_the_file_and_the_variables_fill_in_one_table(tmp_path, monkeypatch):
    config = tmp_path / "afterlog.toml"
    config.write_text('redis = "redis://r"\n[kafka]\nservers = "k:9093"\ntls = true\n')
    monkeypatch.setenv("AFTERLOG_CLICKHOUSE", "http://ann:hunter2@c:8123")
    monkeypatch.setenv("AFTERLOG_KAFKA__USERNAME", "1001")
    monkeypatch.setenv("AFTERLOG_KAFKA__PASSWORD", "1e5")
    monkeypatch.setenv("AFTERLOG_CLICKHOUSE__DATABASE", "memory")
    monkeypatch.setenv("AFTERLOG_REDIS__IDLE_SECONDS", "60")
    settings = load_settings(config, kafka="other:9093")
    kafka = settings.kafka
    assert (settings.clickhouse.database, settings.redis.idle_seconds) == ("memory", 60)
    assert kafka.servers == "other:9093"
    assert (kafka.tls, kafka.username, kafka.plain_password) == (True, "1001", "1e5")
    assert "hunter2" not in repr(settings) and "1e5" not in repr(settings)


def test_replicas_are_parted_at_commas_but_passwords_are_not(monkeypatch):
    monkeypatch.setenv("AFTERLOG_CLICKHOUSE__OTHER_SHARDS", '["http://c:1,http://d:1"]')
    settings = load_settings(**SHORT | {"clickhouse": "http://ann:x,y@a:1, http://b:1"})
    assert settings.clickhouse.shards == [
        ["http://ann:x,y@a:1", "http://b:1"],
        ["http://c:1", "http://d:1"],
    ]


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ({"redis": None}, "a fleet needs redis too"),
        ({"kafka": "kafka://k:9092"}, "kafka.servers must be host:port"),
        ({"kafka": {"servers": "k:1", "username": "mei"}}, "both a username and a password"),
        ({"kafka": {"servers": "k:1", "prefix": "a{b}"}}, "kafka.prefix"),
        ({"kafka": {"servers": "k:1", "ca_file": __file__}}, "TLS is off"),
        ({"redis": "localhost:6379"}, "redis.url must be redis://host:port"),
        ({"redis": {"url": "rediss://r", "ca_file": "/no/such.pem"}}, "redis.ca_file"),
        ({"clickhouse": {"url": "http://c", "database": "a`b"}}, "clickhouse.database"),
        ({"clickhouse": "http://a:1,b:1"}, "clickhouse.url must be whole URLs"),
        ({"clickhouse": "http://a:1, ftp://b:1"}, "clickhouse.url must be http://host:port"),
        ({"clickhouse": "http://a:1,https://b:1"}, "TLS for all its servers"),
        ({"clickhouse": {"url": "http://a", "other_shards": ["b"]}}, "clickhouse.other_shards"),
        ({"clickhouse": {"url": "http://a", "other_shards": ["http://a"]}}, "a server twice"),
        ({"clickhouse": {"url": "http://c", "user": "mei"}}, "clickhouse.user is not known"),
    ],
)
def test_a_bad_setting_is_named(change, said):
    with pytest.raises(ConfigurationError, match=re.escape(said)):
        load_settings(**SHORT | change)
