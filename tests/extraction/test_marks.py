"""Whatever the model marks, the fold must not fail: that would quarantine the message."""

import json
import random
from datetime import UTC, datetime

from afterlog.projections.extraction.labels import LABELS, LANGUAGES, STANCES, VALUES
from afterlog.projections.extraction.model import Turn
from afterlog.projections.extraction.reader import read_turn
from afterlog.streams.events.messages import Mark, Marks

AT = datetime(2026, 3, 2, 9, tzinfo=UTC)
WORDS = [
    *["my", "sister", "yes", "no,", "refund", "?", "Ola Brandt", "30918842", "30918824", "7"],
    *["ola@post.example", "35 €", "2 mil", "d'ici vendredi", "in 999 days", "14/02/1991", "٣"],
    *["12 Elm Road", "\n", "花生", "えび、", "(", "six one seven five five", "next week", "<p>"],
]


def marked_turn(draw):
    words = draw.choices(WORDS, k=draw.randint(1, 5))
    marks, start = [], 0
    for word in words:
        shares = {name: draw.choice([0, 0, 0.5, 1]) for name in ("other", "fix", "bare")}
        mark = Mark(
            start=start + draw.choice([0, 0, len(word) // 2]),
            end=start + len(word),
            label=draw.choice(draw.choice([LABELS[1:], VALUES])),
            sure=draw.choice([0.5, 1, 1]),
            stance=draw.choice(["yes", "yes", "ask", *STANCES]),
            also=draw.sample(VALUES, len(VALUES)),
            **shares,
        )
        marks += [mark] * (draw.random() < 0.7)
        start += len(word) + 1
    found = Marks(edition="", reader="", marks=marks, language=draw.choice(["", *LANGUAGES]))
    return Turn(draw.choice(["user", "assistant"]), " ".join(words), AT, found)


def test_any_marks_give_claims_that_lie_in_their_turn():
    draw, dialogue, claimed = random.Random(0), {}, 0
    for _ in range(10_000):
        turn = marked_turn(draw)
        reading = read_turn(turn, dialogue)
        dialogue = json.loads(json.dumps(reading.dialogue))
        assert all(0 <= claim.start <= claim.end <= len(turn.text) for claim in reading.claims)
        claimed += len(reading.claims)
    assert claimed > 300
