"""Afterlog and its peers, on the same data and the same model, in one run."""

import math
import sys
from collections import defaultdict
from contextlib import ExitStack
from pathlib import Path
from statistics import fmean, median

import numpy as np

from benchmarks.datasets import History, locomo, recall_at_10
from benchmarks.speed import ingest
from benchmarks.speed.data import WARM_UP_CHATS, Chat, english_chats, messages_in
from benchmarks.speed.processes import Ask, apart, running
from benchmarks.speed.results import Row, Section, Standing

NAMES = {
    "afterlog": "Afterlog",
    "mem0": "mem0",
    "langgraph": "LangGraph SQLite store",
    "hindsight": "Hindsight",
}
_PEERS_MESSAGES = 1000
_QUESTIONS_A_TURN = 25
_COLD_TURNS, _COLD_SUBJECTS = 600, 9


class Searches:
    """The systems take turns, a few questions each, so that all meet the same noise."""

    def __init__(self, systems: dict[str, Ask], histories: list[History]) -> None:
        self.add_seconds: dict[str, float] = defaultdict(float)
        self.recalls: dict[str, list[float]] = defaultdict(list)
        self._seconds: dict[tuple[str, str], list[float]] = defaultdict(list)
        self._systems = systems
        for history in histories:
            for name, ask in systems.items():
                self.add_seconds[name] += ask("add", {history.name: history.messages})
        for history in histories:
            self._ask_all(history)

    def ms(self, system: str, percentile: int, how: str = "search") -> float:
        return 1000 * float(np.percentile(self._seconds[system, how], percentile))

    def _ask_all(self, history: History) -> None:
        ways = [(name, "search") for name in self._systems]
        ways += [("afterlog", how) for how in ("floor", "unrecorded", "context")]
        now = history.questions[0].now.isoformat()
        for start in range(0, len(history.questions), _QUESTIONS_A_TURN):
            questions = history.questions[start : start + _QUESTIONS_A_TURN]
            queries = ["What has happened lately?", *(question.text for question in questions)]
            for name, how in ways:
                _warm_up, *answers = self._systems[name]("read", how, history.name, queries, now)
                self._seconds[name, how] += [seconds for seconds, _ in answers]
                if how == "search":
                    found = ([{"id": id_} for id_ in ids] for _, ids in answers)
                    self.recalls[name] += map(recall_at_10, questions, found)


def compare(folder: Path, size: float, peers: list[str]) -> Section:
    histories = [_shrunk(history, size) for history in locomo(folder) if history.held_out]
    chats = english_chats(folder)
    warm_up, chats = chats[:WARM_UP_CHATS], chats[WARM_UP_CHATS:][: math.ceil(len(chats) * size)]
    messages = messages_in(chats)
    sample = chats[:: max(round(len(messages) / (_PEERS_MESSAGES * size)), 1)]
    with ExitStack() as stack:
        systems = {name: stack.enter_context(running(name)) for name in ("afterlog", *peers)}
        versions = {name: ask("version") for name, ask in systems.items()}
        for ask in systems.values():
            ask("add", {"warm-up": warm_up[0]})
        _say("Searching LoCoMo")
        searches = Searches(systems, histories)
        first_ms = _first_reads(systems["afterlog"], folder, size)
        _say("Importing the support chats")
        rates = {name: _chat_rate(systems[name], sample) for name in peers}
    one, two = (
        apart(ingest.measure, messages, messages_in(warm_up), cores=cores) for cores in (1, 2)
    )
    turns = sum(len(history.messages) for history in histories)
    standings = [
        Standing(
            NAMES[name],
            versions[name],
            fmean(searches.recalls[name]),
            searches.ms(name, 50),
            searches.ms(name, 95),
            rates.get(name, two.vectors),
            turns / searches.add_seconds[name],
        )
        for name in systems
    ]
    method = (
        f"No system uses an LLM, and all use the same embedding model. Searches are the "
        f"{len(searches.recalls['afterlog']):,} questions on LoCoMo's odd conversations, of "
        f"{turns:,} turns. Afterlog imports {len(messages):,} English support messages, and each "
        f"peer {len(messages_in(sample)):,} of them. The peers have no import without vectors; "
        f"Afterlog's is the median of {ingest.TRIALS}. "
        "mem0 has its keyword search, with Snowball's stop words, and no spaCy for "
        "lemmas and entities. "
        "Hindsight runs without its reranker and its graph. Start-up is left out."
    )
    rows = [*_import_rows(one, two, rates), *_read_rows(searches, first_ms, peers)]
    memory = Row("Peak memory of that import", "MB", two.megabytes, "1 GB", 1024, "under")
    return Section("Beside the peers", method, [*rows, memory], standings)


def _import_rows(one: ingest.Rates, two: ingest.Rates, peers: dict[str, float]) -> list[Row]:
    keywords = "Import, until durable, found by keyword, and facts extracted", "a second"
    on_one, on_two = ((f"Import, with vectors, on {n}", "a second") for n in ("1 core", "2 cores"))
    loop, embedder = "A bare loop that validates, seals and appends", "The bare embedder, 1 core"
    rows = [
        Row(*keywords, two.keywords, loop, two.bare_loop, "at least", 0.05),
        Row(f"{keywords[0]}, on 1 core", "a second", one.keywords, loop, one.bare_loop),
        Row(*on_one, one.vectors, embedder, one.bare_embedder, "at least", 0.85),
        Row(*on_one, one.vectors, "The bare model, with no vectors of sentences", one.bare_model),
        Row(*on_two, two.vectors, embedder, two.bare_embedder, "at least", 1.6 * 0.85),
        *(Row(*on_two, two.vectors, NAMES[name], rate, "over") for name, rate in peers.items()),
        Row("Rebuild", "a second", two.rebuild, "The import", two.keywords),
    ]
    if "mem0" in peers:
        rows.insert(0, Row(*keywords, two.keywords, "mem0", peers["mem0"], "at least", 50))
    return rows


def _read_rows(searches: Searches, first_ms: float, peers: list[str]) -> list[Row]:
    floor = "One query embedding and one commit"
    rows = []
    for measure, how, system, baseline, bound, target in [
        ("Warm search with its receipt", "search", "afterlog", floor, "at most", 2),
        ("Warm search with its receipt", "search", "mem0", NAMES["mem0"], "at most", 0.2),
        ("Warm search without one", "unrecorded", "langgraph", NAMES["langgraph"], "at most", 2),
        ("Warm context with its receipt", "context", "afterlog", floor, None, 1),
    ]:
        for p in (50, 95) if system in ("afterlog", *peers) else ():
            theirs = searches.ms(system, p, "floor" if baseline == floor else "search")
            ours = searches.ms("afterlog", p, how)
            rows.append(Row(f"{measure}, p{p}", "ms", ours, baseline, theirs, bound, target))
    if "mem0" in peers:
        first = f"First read of a {_COLD_TURNS}-turn subject, p50"
        rows.append(Row(first, "ms", first_ms, "mem0, warm", searches.ms("mem0", 50), "at most"))
    return rows


def _first_reads(ask: Ask, folder: Path, size: float) -> float:
    """In a warm process, of subjects that it has stored and never read."""
    history = max(locomo(folder), key=lambda each: len(each.messages))
    questions = history.questions[: math.ceil(_COLD_SUBJECTS * size)]
    asked = {f"cold-{n}": question for n, question in enumerate(questions)}
    ask("add", dict.fromkeys(asked, history.messages[:_COLD_TURNS]))
    reads = (ask("read", "search", user, [q.text], q.now.isoformat()) for user, q in asked.items())
    return 1000 * median(seconds for ((seconds, _),) in reads)


def _chat_rate(ask: Ask, chats: list[Chat]) -> float:
    users = {f"customer-{n}": chat for n, chat in enumerate(chats)}
    return len(messages_in(chats)) / ask("add", users)


def _shrunk(history: History, size: float) -> History:
    messages = history.messages[: math.ceil(len(history.messages) * size)]
    kept = {message["id"] for message in messages}
    questions = [question for question in history.questions if question.evidence <= kept]
    return History(history.name, messages, questions or history.questions[:1], history.held_out)


def _say(step: str) -> None:
    print(step, file=sys.stderr)
