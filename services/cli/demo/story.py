"""A support story about Nora and 林伟, run against a real store and drawn in the terminal."""

import shlex
import sys
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, computed_field
from rich.console import RenderableType
from rich.constrain import Constrain
from rich.padding import Padding
from rich.panel import Panel
from rich.table import Table
from rich.text import Text

from afterlog.api.base import Backend
from afterlog.api.facts import Fact, Facts
from afterlog.api.messages import Add, History, Message
from afterlog.api.operations import Rebuild, Sync
from afterlog.api.recall import BuildContext, Context, Replay
from afterlog.services.cli.output import console, plain, say

# The support desk at which the story happens: the calls that an agent would make.


Turn = tuple[str, str]
"""A role, and what was said."""

BUDGET = 300

_BETWEEN_TURNS = timedelta(seconds=20)


class Desk:
    def __init__(self, backend: Backend) -> None:
        self.backend = backend
        self.now = datetime.now(UTC).replace(microsecond=0)
        self.served: dict[str, Context] = {}
        """The context that each customer's agent was given."""

    async def chat(self, user: str, session: str, ago: timedelta, turns: list[Turn]) -> None:
        messages = [
            {"role": role, "content": text, "at": (self.now - ago + n * _BETWEEN_TURNS).isoformat()}
            for n, (role, text) in enumerate(turns)
        ]
        await self.backend.call(Add.of(messages=messages, user=user, session=session))

    async def context(self, user: str, session: str, query: str) -> Context:
        call = BuildContext.of(query=query, user=user, session=session, budget=BUDGET, now=self.now)
        return await self.backend.call(call)

    async def history(self, user: str) -> list[Message]:
        return (await self.backend.call(History.of(user=user))).items

    async def facts(self, user: str, **options: Any) -> list[Fact]:
        return (await self.backend.call(Facts.of(user=user, **options))).items

    async def replay(self, served: Context) -> str:
        return (await self.backend.call(Replay.of(receipt=served.receipt))).text


class Speech(BaseModel):
    kind: Literal["speech"] = "speech"
    speaker: str
    text: str


class Exhibit(BaseModel):
    kind: Literal["exhibit"] = "exhibit"
    caption: str
    text: str


class Check(BaseModel):
    kind: Literal["check"] = "check"
    claim: str
    passed: bool


class Scene(BaseModel):
    title: str
    steps: list[Speech | Exhibit | Check] = []

    def hear(self, speaker: str, text: str) -> None:
        self.steps.append(Speech(speaker=speaker, text=text))

    def show(self, caption: str, text: str) -> None:
        self.steps.append(Exhibit(caption=caption, text=text))

    def check(self, claim: str, passed: bool) -> None:
        self.steps.append(Check(claim=claim, passed=passed))


class Story(BaseModel):
    scenes: list[Scene]

    @property
    def checks(self) -> list[Check]:
        return [step for scene in self.scenes for step in scene.steps if isinstance(step, Check)]

    @computed_field  # type: ignore[prop-decorator]
    @property
    def passed(self) -> bool:
        return all(check.passed for check in self.checks)


_NAMES = {"nora": "Nora", "wei": "林伟"}
_LAMP, _KETTLE = "ORD-482913", "KX-70315"
_OLD_EMAIL, _NEW_EMAIL = "nora@oldmill.example", "nora@lindqvist.example"
_CARD = "4242 4242 4242 4242"
_NORAS_QUESTION = "Any news on the lamp I wrote about last week?"
_WEIS_QUESTION = "我上周说的水壶，换货有进展吗？"


async def tell(backend: Backend, on_scene: Callable[[Scene], None]) -> Story:
    desk = Desk(backend)
    scenes = []
    for play in (_last_week, _today, _in_chinese, _correction, _card, _receipt, _rebuild):
        scenes.append(await play(desk))
        on_scene(scenes[-1])
    return Story(scenes=scenes)


async def _last_week(desk: Desk) -> Scene:
    scene = Scene(title="Last week, two customers wrote in")
    nora = [
        ("user", f"The desk lamp from order {_LAMP} arrived with a cracked shade."),
        ("assistant", "Sorry about that! I'll send a new lamp. Where can we reach you?"),
        ("user", f"My email is {_OLD_EMAIL}"),
    ]
    wei = [
        ("user", f"我的订单{_KETTLE}里的水壶漏水，想换一个。"),
        ("assistant", "很抱歉！已为您登记水壶换货。"),
    ]
    await _chat(desk, scene, "nora", "last-week", timedelta(days=7), nora)
    await _chat(desk, scene, "wei", "last-week", timedelta(days=7), wei)
    await desk.backend.call(Sync.of())
    return scene


async def _today(desk: Desk) -> Scene:
    scene = Scene(title="Today, Nora is back, in a new session")
    text = await _ask(desk, scene, "nora", _NORAS_QUESTION)
    tokens = desk.served["nora"].tokens
    scene.check(f"She gave no order number, and the agent has it: {_LAMP}", _LAMP in text)
    scene.check(f"It takes {tokens} tokens of a budget of {BUDGET}", 0 < tokens <= BUDGET)
    return scene


async def _in_chinese(desk: Desk) -> Scene:
    scene = Scene(title="So is 林伟, who asks about last week's kettle")
    text = await _ask(desk, scene, "wei", _WEIS_QUESTION)
    scene.check(
        f"The agent has his order, {_KETTLE}, and not Nora's", _KETTLE in text and _LAMP not in text
    )
    return scene


async def _correction(desk: Desk) -> Scene:
    scene = Scene(title="Nora corrects her address")
    before = (await desk.history("nora"))[-1].recorded_at
    turn = ("user", f"I've changed jobs. My new email is {_NEW_EMAIL}")
    await _chat(desk, scene, "nora", "today", timedelta(minutes=2), [turn])
    every = _emails(await desk.facts("nora", history=True))
    current = _emails(await desk.facts("nora"))
    earlier = _emails(await desk.facts("nora", known_at=before))
    scene.show("The history of her e-mail address", "\n".join(map(_fact_line, every)))
    scene.check("Only the new one holds now", [fact.value for fact in current] == [_NEW_EMAIL])
    scene.check(
        f"Asked what it knew before that message, the store says {_OLD_EMAIL}",
        [fact.value for fact in earlier] == [_OLD_EMAIL],
    )
    return scene


async def _card(desk: Desk) -> Scene:
    scene = Scene(title="She types something that she should not")
    turn = ("user", f"Put express shipping on my card, {_CARD}.")
    await _chat(desk, scene, "nora", "today", timedelta(minutes=1), [turn])
    stored = (await desk.history("nora"))[-1]
    scene.hear("Stored", stored.content)
    scene.check(
        "The card number is masked",
        "express shipping" in stored.content and _CARD[:9] not in stored.model_dump_json(),
    )
    return scene


async def _receipt(desk: Desk) -> Scene:
    scene = Scene(title="An auditor asks: what was the agent told when Nora came back?")
    served = desk.served["nora"]
    replayed = await desk.replay(served)
    fresh = await desk.context("nora", "today", _NORAS_QUESTION)
    scene.hear("Receipt", str(served.receipt))
    scene.check(
        f"It replays all {len(served.text.encode())} bytes exactly, with the old address",
        replayed == served.text and _OLD_EMAIL in replayed and _NEW_EMAIL not in replayed,
    )
    scene.check("The same question, asked now, gets the new address", _NEW_EMAIL in fresh.text)
    return scene


async def _rebuild(desk: Desk) -> Scene:
    scene = Scene(title="Every projection is dropped, and rebuilt from the log")
    before = await _everything(desk)
    rebuilt = await desk.backend.call(Rebuild.of())
    scene.check(
        f"From {rebuilt.records} records come the same messages, facts and contexts",
        await _everything(desk) == before,
    )
    scene.check(
        "The receipts still replay byte for byte",
        all([await desk.replay(served) == served.text for served in desk.served.values()]),
    )
    return scene


async def _chat(
    desk: Desk, scene: Scene, user: str, session: str, ago: timedelta, turns: list[Turn]
) -> None:
    await desk.chat(user, session, ago, turns)
    for role, text in turns:
        scene.hear(_NAMES[user] if role == "user" else "Agent", text)


async def _ask(desk: Desk, scene: Scene, user: str, question: str) -> str:
    scene.hear(_NAMES[user], question)
    served = desk.served[user] = await desk.context(user, "today", question)
    scene.show("What the agent is told", served.text)
    return served.text


async def _everything(desk: Desk) -> list[object]:
    await desk.backend.call(Sync.of())
    found: list[object] = []
    for user, question in (("nora", _NORAS_QUESTION), ("wei", _WEIS_QUESTION)):
        context = await desk.context(user, "today", question)
        found += [await desk.history(user), await desk.facts(user, history=True), context.text]
    return found


def _emails(facts: list[Fact]) -> list[Fact]:
    return [fact for fact in facts if fact.attribute == "email"]


def _fact_line(fact: Fact) -> str:
    until = f"{fact.valid_to:%Y-%m-%d}" if fact.valid_to else "now"
    return f"{fact.value!s:24}{fact.status:12}{fact.valid_from:%Y-%m-%d} to {until}"


_WIDTH = 100
_SPEAKER_WIDTH = 8


def print_scene(scene: Scene) -> None:
    out = console(sys.stdout)
    out.print(plain(scene.title, "bold"))
    for step in scene.steps:
        out.print(Constrain(Padding(_draw(step), (0, 0, 0, 2), expand=False), _WIDTH))
    out.print()


def print_ending(story: Story, kept_in: Path | None) -> None:
    failed = sum(not check.passed for check in story.checks)
    if failed:
        say(f"{failed} of {len(story.checks)} checks failed.")
        return
    say(f"All {len(story.checks)} checks passed, on a real store and with no LLM.")
    if kept_in:
        say(f"Look around: afterlog --data {shlex.quote(str(kept_in))} facts --user nora --history")
    else:
        say("To keep the store and look around: afterlog demo --data ./demo-data")
    say("To see a whole support desk in the browser: afterlog demo --serve")


def _draw(step: Speech | Exhibit | Check) -> RenderableType:
    match step:
        case Speech():
            return _hanging(plain(step.speaker, "cyan"), _SPEAKER_WIDTH, step.text)
        case Exhibit():
            return Panel.fit(
                plain(step.text.rstrip()),
                title=step.caption,
                title_align="left",
                border_style="dim",
            )
        case Check(passed=True):
            tick = "✓" if sys.stdout.encoding.lower().startswith("utf") else "ok"
            return _hanging(Text(tick, "green"), len(tick) + 1, step.claim)
        case Check():
            return _hanging(Text("FAILED", "bold red"), _SPEAKER_WIDTH, step.claim)


def _hanging(label: Text, width: int, text: str) -> Table:
    grid = Table.grid()
    grid.add_column(width=width)
    grid.add_column(overflow="fold")
    grid.add_row(label, plain(text))
    return grid
