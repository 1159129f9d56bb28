"""How much of what customers typed the built-in classes withhold, and what they take by mistake.

python -m benchmarks.sensitive DATA_FOLDER
"""

import asyncio
import gzip
import json
import re
import sys
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any

from afterlog.api.admin import BUILT_IN, WithholdClass
from afterlog.api.messages import Add, History
from afterlog.services.app.service import Service
from afterlog.services.app.wiring import open_service
from afterlog.services.core.dispatch import Caller
from afterlog.services.core.settings import load_settings
from afterlog.services.views.withholding.finder import Finder
from afterlog.services.views.withholding.health import HEALTH
from afterlog.services.views.withholding.national_id import NATIONAL_ID
from benchmarks.datasets import support_lines

ROLES = {"customer": "user", "agent": "assistant", "action": "system"}
LABELS = ("email", "phone", "street_address", "zip_code", "order_id")
OPERATOR, AGENT = Caller("default"), Caller("default", "a key", "agent")


async def report_contact(service: Service, chats: list[dict[str, Any]]) -> None:
    """By the chat's own labels. A value is withheld if no turn shows it. Order ids should stay."""
    for name in BUILT_IN:
        await service.call(WithholdClass(data_class=name), OPERATOR)
    typed: Counter[str] = Counter()
    withheld: Counter[str] = Counter()
    for chat in chats:
        user = str(chat["convo_id"])
        messages = [{"role": ROLES[role], "content": text} for role, text in chat["original"]]
        await service.call(Add.of(messages=messages, user=user, session="s"), OPERATOR)
        shown = [each.content for each in (await service.call(History(user=user), AGENT)).items]
        labels = chat["scenario"]["personal"] | chat["scenario"]["order"]
        for label in LABELS:
            value = _plain(labels.get(label, ""))
            if value and any(value in _plain(text) for _, text in chat["original"]):
                typed[label] += 1
                withheld[label] += not any(value in _plain(str(text)) for text in shown)
    for label in LABELS:
        print(f"{label:16} withheld in {withheld[label]} of {typed[label]} chats")


def report_mistakes(texts: list[str]) -> None:
    """These chats are about shopping and travel, so nearly every cut is a mistake."""
    for detector in (HEALTH, NATIONAL_ID):
        finder = Finder([detector]).reader()
        cut = sum(bool(finder.cuts(text)) for text in texts)
        print(f"{detector.name:16} cuts {cut} of {len(texts):,} messages")


def _plain(text: str) -> str:
    return re.sub(r"\W", "", text.lower())


async def _run(folder: Path) -> None:
    chats = json.loads(gzip.decompress((folder / "abcd-labelled.json.gz").read_bytes()))["train"]
    with tempfile.TemporaryDirectory() as scratch:
        service = await open_service(load_settings(data=scratch, embedder="none"))
        try:
            await report_contact(service, chats)
        finally:
            await service.close()
    report_mistakes([line["content"] for line in support_lines(folder)])


def main() -> None:
    if len(sys.argv) != 2:
        raise SystemExit(__doc__)
    asyncio.run(_run(Path(sys.argv[1])))


if __name__ == "__main__":
    main()
