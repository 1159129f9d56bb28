"""Nora and 林伟 write to a shop that sells things for the home."""

from collections.abc import Callable
from datetime import timedelta

from afterlog.services.api.base import Backend
from afterlog.services.api.facts import Fact
from afterlog.services.api.operations import Rebuild, Sync
from afterlog.services.cli.demo.desk import BUDGET, Desk, Turn
from afterlog.services.cli.demo.scene import Scene, Story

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
