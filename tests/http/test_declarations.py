"""Each call is declared once, and all else follows from that."""

import inspect
import pydoc
from functools import reduce
from unittest.mock import create_autospec

import pytest

from afterlog import AsyncMemory, Memory, errors
from afterlog.api.arguments import field_docs
from afterlog.api.protocol import all_calls

BY_HAND = ("add", "bind", "documents.put")


def method_of(memory, call):
    return reduce(getattr, call.name.split("."), memory)


def test_every_call_has_a_handler(server):
    assert set(server.service.handlers) == set(all_calls())


def test_every_call_has_a_method_of_its_name_on_both_faces(memory):
    for call in all_calls():
        if call.name != "import":  # It is for the command, which reads files.
            blocking, awaited = method_of(memory, call), method_of(memory.aio, call)
            assert call.name in BY_HAND or blocking.call is awaited.call is call
            assert inspect.signature(blocking) == inspect.signature(awaited)
            assert inspect.iscoroutinefunction(awaited)
            assert not inspect.iscoroutinefunction(blocking)


def test_every_call_and_argument_is_described():
    for call in all_calls():
        assert call.__doc__, call.name
        assert field_docs(call).keys() == call.model_fields.keys(), call.name


def test_help_shows_the_signature_and_the_docs(memory):
    text = pydoc.render_doc(memory.audit.lineage, renderer=pydoc.plaintext)
    assert "lineage(id: str, *, user: str | None = None, subject: str | None = None) -> " in text
    assert "Where a fact came from" in text
    assert "async context(self, query: " in pydoc.render_doc(AsyncMemory, renderer=pydoc.plaintext)


def test_a_mock_takes_what_the_method_does():
    mock = create_autospec(Memory, instance=True)
    mock.search("Where is it?", user="mei")
    with pytest.raises(TypeError):
        mock.search(user="mei")


@pytest.mark.parametrize(
    ("given", "named", "words"),
    [
        ((), {}, "missing a required argument: 'query'"),
        (("a", "b"), {}, "too many positional"),
        (("a",), {"query": "b"}, "multiple values"),
        (("a",), {"actor": {}}, "actor is not known"),
    ],
)
def test_a_call_of_the_wrong_shape_is_a_type_error(memory, given, named, words):
    with pytest.raises(TypeError, match=rf"search\(\): .*{words}"):
        memory.search(*given, user="mei", **named)


def test_none_stands_for_an_optional_argument_only(memory):
    assert memory.record("paid", None, user="none", id=None).id.startswith("al_")
    with pytest.raises(errors.InvalidInputError, match="limit"):
        memory.search("paid", user="none", limit=None)


async def test_a_handle_awaits_as_its_own_actor(memory):
    assert memory.aio is memory.aio
    served = await memory.using(agent="bot").aio.context(user="handled")
    assert memory.replay(served.receipt).served_to.agent == "bot"


def test_a_server_reads_no_file_of_rules(server, tmp_path):
    (file := tmp_path / "rules.toml").write_text("")
    answer = server.post("/v1/reprocess", {"rules": str(file), "dry_run": True})
    assert "neither TOML nor JSON" in answer.json()["detail"]
