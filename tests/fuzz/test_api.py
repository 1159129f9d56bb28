"""A real server on loopback, given bad calls: it never answers 500, and always answers."""

import gzip
import hashlib
import json
from contextlib import suppress

import hypothesis
import pytest
import schemathesis
from schemathesis.checks import not_a_server_error

from afterlog import verify_offline
from afterlog.api.protocol import BACKUP_ROUTE, route_of
from afterlog.services.admin.backup.file_format import check_backup
from tests.fuzz.mutation import EFFORT, VALUES, altered, damaged, refused_clearly, rounds
from tests.http.arguments import valid_body
from tests.http.conftest import start_server  # noqa: F401

pytestmark = pytest.mark.timeout(300 * EFFORT)

OPERATOR = "operator-" + "k" * 32
HEADERS = {"Authorization": f"Bearer {OPERATOR}"}
NEVER_SENT = ("embedder", "embedder_url")
"""They would make the server reach for a model elsewhere."""
SLOW = ("rebuild", "reprocess")
"""Each good call of these builds a generation. Their rules are fuzzed with the parsers."""


@pytest.fixture(scope="module")
def server(start_server):  # noqa: F811
    with start_server(operator_key=OPERATOR) as server:
        yield server


@pytest.fixture(scope="module")
def known(server):
    """Arguments that reach past the checks, into a memory with something in it."""
    with server.memory(OPERATOR) as memory:
        message = {"role": "user", "content": "My order ORD-789012 寄到苏州", "metadata": {"a": 1}}
        memory.add(message, user="mei", session="s1")
        return {
            "user": "mei",
            "session": "s1",
            "query": "my order last week",
            "role": "agent",
            "messages": [message],
            "lines": [{"user": "mei", **message}],
            "id": memory.remember("size", "M", user="mei").id,
            "receipt": memory.context("order", user="mei").receipt,
        }


def post(server, route, body):
    return server.http.post(route, content=json.dumps(body), headers=HEADERS, timeout=120)


def some_of(calls):
    """A quick run takes the first, which are the most used, and a sample of the rest."""
    return calls if EFFORT > 1 else [*calls[:6], *calls[6::12]]


def harmless(body):
    """A feed's `wait` would only make the test wait."""
    if not isinstance(body, dict):
        return body
    return {name: value for name, value in body.items() if name not in (*NEVER_SENT, "wait")}


def test_a_subjects_export_does_not_verify_once_it_is_changed(server, known):
    bundle = post(server, "/v1/audit/export", {"user": "mei"}).json()["bundle"]
    assert verify_offline(bundle).ok
    for random in rounds(300):
        with refused_clearly(changed := altered(bundle, random)):
            assert not verify_offline(changed).ok or changed["messages"] == bundle["messages"]


def test_a_backup_is_read_or_refused_even_if_its_checksum_was_mended(server, known, tmp_path):
    backup, path = post(server, BACKUP_ROUTE, {}).content, tmp_path / "store.backup"
    path.write_bytes(backup)
    assert check_backup(path).summary.records > 0
    for random in rounds(150):
        body = damaged(backup[:-32], random)
        mended = body + hashlib.sha256(body).digest()
        path.write_bytes(random.choice([mended, damaged(gzip.compress(backup, mtime=0), random)]))
        with refused_clearly(body):
            list(check_backup(path).frames())


def test_extreme_values_that_pass_the_checks(server, known):
    """Schemathesis seldom gets this far, since most calls want exactly one of two arguments."""
    failures = {}
    erasing_last = sorted(server.service.handlers, key=lambda call: "erasure" in call.__module__)
    for call in some_of([call for call in erasing_last if call.name not in SLOW]):
        good = valid_body(call, known)
        names = [name for name in call.model_fields if name not in NEVER_SENT]
        for random in rounds(2):
            body = _accepted_variant(call, good, names, random)
            if (answer := post(server, route_of(call), body)).status_code >= 500:
                failures[call.name, answer.json()["detail"]] = f"{body!r:.300}"
    assert failures == {}


def _accepted_variant(call, body, names, random):
    for name in random.choices(names, k=12):
        value = random.choice([altered(body.get(name), random), [random.choice(VALUES)]])
        with suppress(ValueError):
            call.model_validate(changed := harmless(body | {name: value}))
            body = changed
    return body


def test_schemathesis_finds_no_server_error(server, known):
    document = server.http.get("/openapi.json", timeout=120).json()
    for path in [path for path in document["paths"] if path.removeprefix("/v1/") in SLOW]:
        del document["paths"][path]
    operations = schemathesis.openapi.from_dict(document).get_all_operations()
    for operation in some_of([each.ok() for each in operations]):
        if operation.method.upper() == "POST":  # The feed's stream never ends.
            _fuzz(operation, server.url)


def _fuzz(operation, url):
    modes = schemathesis.GenerationMode
    cases = [
        operation.as_strategy(generation_mode=mode) for mode in (modes.POSITIVE, modes.NEGATIVE)
    ]

    @hypothesis.settings(
        max_examples=2 * EFFORT,
        suppress_health_check=list(hypothesis.HealthCheck),
        phases=["generate"],
    )
    @hypothesis.given(
        hypothesis.strategies.one_of(cases),
        hypothesis.strategies.booleans(),
    )
    def run(case, for_mei):
        case.body = harmless(case.body)
        if for_mei and isinstance(case.body, dict) and case.body.keys() & {"user", "subject"}:
            case.body |= {"user": "mei", "subject": None}
        case.call_and_validate(url, headers=HEADERS, checks=[not_a_server_error], timeout=120)

    run()
