"""What a newcomer types by habit gets an error that names what to type."""

import inspect

import pytest

from afterlog.errors import ConfigurationError, InvalidInputError
from afterlog.services.core.settings import load_settings, read_rules

HABITS = [
    ("user_id", "user"),
    ("userId", "user"),
    ("customer_id", "user"),
    ("filters", "user"),
    ("agent_id", "subject"),
    ("run_id", "session"),
    ("session_id", "session"),
    ("top_k", "limit"),
    ("knownAt", "known_at"),
    ("limt", "limit"),
]


@pytest.mark.parametrize(("typed", "meant"), HABITS)
async def test_an_unknown_argument_is_told_the_one_meant(server, memory, typed, meant):
    advice = f"{typed} is not known (try {meant}=; the known ones are "
    with pytest.raises(TypeError) as blocking:
        memory.search("tea", **{typed: "x"})
    with pytest.raises(TypeError) as awaited:
        await memory.aio.search("tea", **{typed: "x"})
    answer = server.post("/v1/search", {"query": "tea", typed: "x"})
    assert answer.status_code == 400
    for message in (str(blocking.value), str(awaited.value), answer.json()["detail"]):
        assert advice in message


def test_every_method_that_takes_a_user_says_so(memory):
    groups = [memory, memory.audit, memory.sessions, memory.privacy, memory.documents]
    methods = [m for group in groups for _, m in inspect.getmembers(group, inspect.ismethod)]
    taking = [method for method in methods if "user" in inspect.signature(method).parameters]
    assert len(taking) > 40
    for method in taking:
        with pytest.raises(TypeError, match="try user="):
            method(user_id="mei")
    with pytest.raises(TypeError, match="try agent="):
        memory.using(agent_id="bot")


@pytest.mark.parametrize(
    ("text", "listed"),
    [
        ("colour = 1", "strict, confirmed_only, "),
        ("attributes.kind.colour = 1", "kind, many, importance, "),
        ("entities.id = {patern = 'a'}", "pattern, fact, confidence)"),
        ("tenants.acme.entities.id = {pattern = 'a', colour = 1}", "pattern, fact, confidence)"),
        ("events = [{type='t', attribute='a', value='v', tool='t'}]", "attribute, value, about, "),
    ],
)
def test_an_unknown_key_in_the_rules_lists_the_keys_of_its_table(tmp_path, text, listed):
    (tmp_path / "bad.toml").write_text(f"[rules]\n{text}")
    with pytest.raises(ConfigurationError) as at_start:
        load_settings(tmp_path / "bad.toml")
    with pytest.raises(InvalidInputError) as in_a_call:
        read_rules(text)
    for message in (str(at_start.value), str(in_a_call.value)):
        assert f"the known ones are {listed}" in message
        assert "master_key" not in message


def test_an_adapter_says_so_too(memory):
    from afterlog.integrations.langgraph import AfterlogSaver, AfterlogStore

    for adapter in (AfterlogSaver, AfterlogStore):
        with pytest.raises(TypeError, match=rf"{adapter.__name__}\(\).*try user="):
            adapter(memory, user_id="mei")
        assert isinstance(adapter(memory, user="mei"), adapter)
