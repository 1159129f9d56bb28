"""Three real ClickHouse servers for a whole test run, which know nothing of each other."""

import shutil
import tempfile
from pathlib import Path

import clickhouse_connect
import pytest

from deploy.local.clickhouse import ClickHouseCluster

_CLUSTER = pytest.StashKey()


class Cluster(ClickHouseCluster):
    def as_shards(self, database, count):
        settings = self.settings(database)
        return settings | {"other_shards": settings["other_shards"][: count - 1]}

    def query(self, server, sql):
        login = {"username": server.username, "password": server.password}
        with clickhouse_connect.get_client(dsn=server.address, **login) as client:
            return client.raw_query(sql).decode()

    def drop(self, database):
        for server in self.servers:
            self.query(server, f"DROP DATABASE IF EXISTS {database} SYNC")


def running_cluster(config):
    if _CLUSTER not in config.stash:
        folder = Path(tempfile.mkdtemp(prefix="afterlog-clickhouse-"))
        config.add_cleanup(lambda: shutil.rmtree(folder))
        cluster = Cluster(folder, shards=3, replicas=1)
        config.add_cleanup(lambda: [server.kill() for server in cluster.servers])
        cluster.start()
        config.stash[_CLUSTER] = cluster
    return config.stash[_CLUSTER]
