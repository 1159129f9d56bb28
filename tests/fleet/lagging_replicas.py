"""Stands in for ClickHouse's replication, which chdb's engine cannot run, at its worst.

Each replica is a real server behind a proxy. A write reaches the replica that it was sent to, and
for a quorum the last other one that is up. The rest get it only when they are told to catch up
with that table. So this tests what Afterlog sends, and proves nothing about ClickHouse itself.
"""

import re
import threading
import uuid
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple
from urllib.parse import parse_qsl, urlencode, urlsplit

import urllib3

from deploy.local.server import HOST

_SCHEMA = ""
"""In place of a table's name, for the database's own log."""


class _Statement(NamedTuple):
    sql: str
    parameters: dict
    data: bytes | None


class Replica(ThreadingHTTPServer):
    def __init__(self, group, server):
        super().__init__((HOST, 0), _Handler)
        self.group, self.server = group, server
        self.address = f"http://{HOST}:{self.server_port}"
        self.shard = "1"
        self.is_up = True
        self.running = threading.Event()
        """Cleared, it takes requests and answers none."""
        self.running.set()
        self.owed = []
        """Each write that it lacks, after the table that it is to."""
        self._http = urllib3.PoolManager(maxsize=32, retries=False)

    def answer(self, statement):
        sql = statement.sql.strip()
        if sql.startswith("SYSTEM SYNC"):
            table = "".join(re.findall(r"^SYSTEM SYNC REPLICA (\w+)", sql))
            with self.group.lock:
                self.catch_up(table)
            exists = f"SELECT 1 FROM {table or 'system.one'} LIMIT 0"
            return self._send(statement._replace(sql=exists))
        if sql.startswith("CREATE DATABASE"):
            return self._send(statement._replace(sql=re.sub(r"Replicated\(.*\)", "Atomic", sql)))
        if re.match("INSERT|CREATE|ALTER|DROP", sql) and "DROP DETACHED" not in sql:
            with self.group.lock:
                return self._write(statement._replace(sql=sql))
        return self._send(statement._replace(sql=self._as_if_replicated(sql)))

    def catch_up(self, table):
        """A change of the schema takes the earlier inserts with it, whose tables it may drop."""
        last = max((n for n, (its, _) in enumerate(self.owed) if its == table), default=-1)
        due = [n for n in range(last + 1) if table in (_SCHEMA, self.owed[n][0])]
        for n in due:
            self._send(self.owed[n][1])
        self.owed = [each for n, each in enumerate(self.owed) if n not in due]

    def _write(self, statement):
        sql = statement.sql
        others = [each for each in self.group.replicas if each is not self]
        up = [each for each in others if each.is_up and each.running.is_set()]
        if written := re.match(r"INSERT INTO (?:into_)?(\w+)", sql):
            table = written[1]
            at_once = up[::-1][: self.group.quorum - 1]
            if statement.parameters.get("insert_quorum") != "auto":
                others = []  # It may never leave this replica.
        elif mutated := re.match(r"ALTER TABLE (\w+) DELETE", sql):
            table, at_once = mutated[1], up
            self.catch_up(table)
        else:
            table, at_once = _SCHEMA, []
            assert not re.search(r"ENGINE = (?!Replicated)\w*MergeTree", sql)
            sql = sql.replace("ENGINE = Replicated", "ENGINE = ")
            sql = re.sub(r"^CREATE .*? IF NOT EXISTS \w+", rf"\g<0> UUID '{uuid.uuid4()}'", sql)
        statement = statement._replace(sql=sql)
        reply = self._send(statement)
        for other in others if reply.status == 200 else ():
            if other in at_once:
                other.catch_up(_SCHEMA)
            other.owed.append((table, statement))
            if other in at_once:
                other.catch_up(table)
        return reply

    def _as_if_replicated(self, sql):
        member = f"""(SELECT {{db:String}} AS database, '/path' AS zookeeper_path,
            '{self.shard}' AS shard_name,
            '{self.server.name}' AS replica_name, {len(self.group.replicas)} AS total_replicas)"""
        lost = f"""(SELECT currentDatabase() AS database, name AS `table`,
            toString(uuid) = '{self.group.lost_from}' AS lost_part_count FROM system.tables)"""
        return (
            sql.replace("system.database_replicas", member)
            .replace("system.replicas", lost)
            .replace("system.macros", "values('macro String', 'shard', 'replica')")
            .replace("SELECT engine FROM", "SELECT 'Replicated' FROM")
            .replace("engine NOT LIKE 'Replicated%'", "0")
        )

    def _send(self, statement):
        sql, parameters, data = statement
        login = urllib3.make_headers(basic_auth=f"{self.server.username}:{self.server.password}")
        query = urlencode(parameters | ({"query": sql} if data else {}))
        url = f"{self.server.address}/?{query}"
        return self._http.request("POST", url, body=data or sql.encode(), headers=login)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        parameters = dict(parse_qsl(urlsplit(self.path).query, keep_blank_values=True))
        sql = parameters.pop("query", None)
        if (words := self.server.group.hangs_on) and words.encode() in body:
            self.server.group.hangs_on = None
            self.server.running.clear()
        self.server.running.wait()
        if self.server.is_up:
            statement = _Statement(sql or body.decode(), parameters, body if sql else None)
            reply = self.server.answer(statement)
        if not self.server.is_up:  # Perhaps only since it carried the statement out.
            self.close_connection = True
            return
        with suppress(ConnectionError):
            self.send_response(reply.status)
            for name in reply.headers.keys() - {"Transfer-Encoding", "Content-Length"}:
                if name.startswith("X-ClickHouse"):
                    self.send_header(name, reply.headers[name])
            self.send_header("Content-Length", str(len(reply.data)))
            if self.close_connection:  # Or the client may send its next request as this closes.
                self.send_header("Connection", "close")
            self.end_headers()
            self.wfile.write(reply.data)

    def log_message(self, *arguments):
        pass


class Group:
    def __init__(self, servers, quorum):
        self.quorum = quorum
        self.lock = threading.Lock()
        self.replicas = [Replica(self, server) for server in servers]
        self.url = ",".join(replica.address for replica in self.replicas)
        self.hangs_on = None
        """The next replica to be sent these words is paused."""
        self.lost_from = ""
        """The UUID of a table that counts a part which no replica has."""


@contextmanager
def lagging_replicas(servers, quorum=2):
    group = Group(servers, quorum)
    for replica in group.replicas:
        threading.Thread(target=replica.serve_forever, args=[0.05], daemon=True).start()
    try:
        yield group
    finally:
        for replica in group.replicas:
            replica.is_up = False
            replica.running.set()
            replica.shutdown()
            replica.server_close()
