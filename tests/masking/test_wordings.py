"""Secrets and their harmless look-alikes, in seven languages, typed and spoken."""

import re
from pathlib import Path

import pytest

from afterlog.services.masking import mask_messages
from afterlog.services.masking.messages import needs_question


def cases(name):
    lines = Path(__file__).with_name(name).read_text().splitlines()
    return [line.replace("\\n", "\n") for line in lines if line and not line.startswith("# ")]


def masked(case):
    question, _, text = case.rpartition(" || ")
    reply = [{"role": "user", "content": re.sub("[⟦⟧]", "", text)}]
    stored = mask_messages(reply, question=question)
    assert mask_messages(stored, question=question) == stored
    assert needs_question(reply) or mask_messages(reply) == stored
    return text, stored[0]["content"]


@pytest.mark.parametrize("case", cases("secrets.txt"))
def test_the_secret_goes_and_nothing_else(case):
    text, stored = masked(case)
    assert re.sub(r"\[masked\]|\[card ending \d{4}\]", "█", stored) == re.sub("⟦.*?⟧", "█", text)


@pytest.mark.parametrize("case", cases("harmless.txt"))
def test_harmless_text_is_unchanged(case):
    text, stored = masked(case)
    assert stored == text
