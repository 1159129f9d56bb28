"""The question that a bare value answers is found, whichever of a fleet's parts lacks it."""

import pytest
import redis

from afterlog import Memory
from tests.fleet.harness import wait_until

pytestmark = pytest.mark.fleet

SECRET = "Xk29fjq!z"
QUESTIONS = {"mei": "What is your password?", "ola": "What is your voucher code?"}


def test_the_question_is_found_with_no_worker_no_tail_and_no_redis(servers, settings, start_worker):
    def ask(*sessions):
        for session in sessions:
            for user, question in QUESTIONS.items():
                asks = {"role": "assistant", "content": question}
                memory.add(asks, user=user, session=session, wait=False)

    def answer(session):
        for user in QUESTIONS:
            memory.add(SECRET, user=user, session=session, wait=False)

    def answers(user):
        return [m.content for m in memory.history(user=user) if m.role == "user"]

    settings |= {"embedder": "none"}
    settings["redis"]["idle_seconds"] = 0.05
    with Memory(**settings) as memory:
        ask("unfolded", "expired", "down")
        answer("unfolded")
        start_worker(settings)
        memory.sync()
        with redis.from_url(servers.redis.address) as client:
            tails = f"{{{settings['kafka']['prefix']}:*}}:{'?' * 32}"
            wait_until(lambda: not client.keys(tails), "the tails expire")
        answer("expired")
        servers.redis.kill()
        try:
            answer("down")
        finally:
            servers.redis.start()
        memory.sync()
        assert (answers("mei"), answers("ola")) == (["[masked]"] * 3, [SECRET] * 3)


def test_another_server_knows_a_secret_again(servers, settings, start_worker):
    settings |= {"embedder": "none"}
    start_worker(settings)
    secrets = {"pin": "719304", "password": "hunter2", "passphrase": "sunshine"}
    echo = 'I entered 719304, hunter2 and "sunshine" for parcel 719305.'
    with Memory(**settings) as first, Memory(**settings) as second:
        for name, secret in secrets.items():
            first.add(f"my {name} is {secret}", user="mei", session="s1")
        for user in ("mei", "ola"):
            second.add({"role": "assistant", "content": echo}, user=user, session="s1")
        masked = 'I entered [masked], [masked] and "[masked]" for parcel 719305.'
        assert first.history(user="mei")[-1].content == masked
        assert first.history(user="ola")[-1].content == echo

        with redis.from_url(servers.redis.address) as client:
            (key,) = client.keys(f"{settings['kafka']['prefix']}:secrets:*")
            kept = str(client.smembers(key))
            assert client.ttl(key) > 0 and not any(each in kept for each in secrets.values())
        first.erase(user="mei")
        second.add({"role": "assistant", "content": echo}, user="mei", session="s1")
        assert first.history(user="mei")[-1].content == echo
