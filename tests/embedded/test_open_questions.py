"""The look-up of the question that a bare value answers, when the stores cannot simply say."""

import asyncio

import pytest

from afterlog import Memory
from afterlog.errors import UnavailableError
from afterlog.projections.projector import Projector
from afterlog.projections.stores.clickhouse.client import ClickHouse
from afterlog.projections.stores.working_memory.local import LocalWorkingMemory
from afterlog.services.ingest import open_questions

SECRET = "Xk29fjq!z"
QUESTIONS = {"mei": "What is your password?", "ola": "What is your voucher code?"}


def ask(memory, wait=True):
    for user, question in QUESTIONS.items():
        memory.add({"role": "assistant", "content": question}, user=user, session="会话", wait=wait)


def answer(memory, *texts):
    for user in QUESTIONS:
        memory.add(list(texts), user=user, session="会话", wait=False)


def answers(memory):
    return [[m.content for m in memory.history(user=user)][1:] for user in QUESTIONS]


async def down(*arguments, **parameters):
    raise UnavailableError("It is down.")


def test_the_question_counts_before_it_is_folded(tmp_path, monkeypatch):
    with Memory(tmp_path, embedder="none") as memory:
        with monkeypatch.context() as behind:
            behind.setattr(Projector, "catch_up", lambda projector, end: asyncio.sleep(0.01))
            ask(memory, wait=False)
            answer(memory, SECRET)
        assert answers(memory) == [["[masked]"], [SECRET]]


def test_the_question_counts_after_the_store_is_reopened(tmp_path, monkeypatch):
    monkeypatch.setattr(open_questions, "_LOG_TAIL_RECORDS", 0)
    with Memory(tmp_path, embedder="none") as memory:
        ask(memory)
    with Memory(tmp_path, embedder="none") as memory:
        answer(memory, SECRET)
        assert answers(memory) == [["[masked]"], [SECRET]]


@pytest.mark.parametrize(("tail", "voucher"), [(100, SECRET), (0, "[masked]")])
def test_with_no_projection_the_log_is_read_and_only_then_is_a_guess_made(
    tmp_path, monkeypatch, tail, voucher
):
    harmless = ["thanks", "Derby", "71830264", "ORD-7731", "ola@post.example"]
    with Memory(tmp_path, embedder="none") as memory:
        ask(memory)
        memory.sync()
        with monkeypatch.context() as outage:
            outage.setattr(open_questions, "_LOG_TAIL_RECORDS", tail)
            outage.setattr(open_questions, "_RECORDS_PER_READ", 1)
            outage.setattr(LocalWorkingMemory, "read", down)
            outage.setattr(ClickHouse, "select_rows", down)
            answer(memory, SECRET)
            memory.add(harmless, user="ola", session="会话", wait=False)
        assert answers(memory) == [["[masked]"], [voucher, *harmless]]


def test_a_live_conversation_costs_no_query_and_a_sentence_no_look_up(tmp_path, monkeypatch):
    async def refuse(*arguments, **parameters):
        raise AssertionError("It was asked.")

    with Memory(tmp_path, embedder="none") as memory:
        memory.add("A long mail. " * 4000, user="mei", session="mail")
        memory.sync()
        memory.add("hunter2", user="mei", session="other")
        ask(memory)
        with monkeypatch.context() as watched:
            watched.setattr(open_questions.OpenQuestions, "_from_clickhouse", refuse)
            answer(memory, SECRET)
            watched.setattr(open_questions.OpenQuestions, "of", refuse)
            answer(memory, "Where is my parcel?")
        assert SECRET not in answers(memory)[0]


def test_a_pin_that_is_said_back_after_a_restart_goes_by_its_form(tmp_path):
    def agent(user, text):
        memory.add({"role": "assistant", "content": text}, user=user, session="s")
        return memory.history(user=user)[-1].content

    given = {"mei": "My PIN is 7193", "ola": "5555555555554444 09/28 731", "li": "Hello"}
    with Memory(tmp_path, embedder="none") as memory:
        for user, text in given.items():
            memory.add(text, user=user, session="s")
        assert agent("mei", "I entered 7193, not 4455.") == "I entered [masked], not 4455."
    with Memory(tmp_path, embedder="none") as memory:
        memory.add("My password is hunter2", user="mei", session="s")  # It is known, and no PIN.
        echoes = [agent(user, "I entered 7193 for mei88x.") for user in given]
        assert echoes == ["I entered [masked] for mei88x.", *["I entered 7193 for mei88x."] * 2]
        agent("mei", "What is your order number?")
        memory.add("718302", user="mei", session="s")
        assert memory.history(user="mei")[-1].content == "718302"
