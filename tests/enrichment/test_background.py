"""When the enricher sets to work by itself."""

import threading
import time
from datetime import UTC, datetime, timedelta

LLM = {"poll_seconds": 0.1, "timeout_seconds": 1.5}


def eventually(found):
    deadline = time.monotonic() + 60
    while not (result := found()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return result


def fact_in(quote):
    found = {"message": 1, "quote": quote, "attribute": "trade", "value": quote, "kind": "profile"}
    return {"facts": [found]}


def test_it_reads_every_ten_turns_and_leaves_a_young_session_alone(memory, llm, user):
    llm.will_answer("facts", fact_in("pottery"))
    memory.add(["a young session"] * 9, user=user, session="young")
    memory.add(["pottery"] * 10, user=user, session="long")

    eventually(lambda: memory.facts(user=user, attribute="trade", record=False))

    assert [len(request.material["messages"]) for request in llm.requests] == [10]


def test_it_summarises_a_session_that_has_gone_idle_or_was_ended(memory, llm, user):
    yesterday = datetime.now(UTC) - timedelta(days=1)
    memory.add([{"role": "user", "content": "hm", "at": yesterday}] * 4, user=user, session="idle")
    memory.add(["hm"] * 4, user=user, session="ended")
    memory.sessions.end("ended", user=user)

    def summarised():
        hits = memory.search("note", user=user, kinds=["summary"], record=False)
        return {hit.session for hit in hits} == {"idle", "ended"}

    eventually(summarised)


def test_a_model_that_hangs_holds_nothing_up_and_is_asked_again(memory, llm, user):
    released = threading.Event()
    llm.will_answer("facts", lambda _: released.wait(60) and 500, fact_in("weaving"))
    memory.add(["weaving"] * 10, user=user)
    eventually(lambda: llm.requests)

    memory.add("I live in Porto", user=user, session="other")
    memory.sync()

    assert memory.facts(user=user, attribute="home")
    eventually(lambda: memory.facts(user=user, attribute="trade", record=False))
    released.set()
