"""The trained heads: from the encoder's vectors to marks. training/ makes their weights.

They are the encoder's next three layers, fine-tuned, and a bidirectional LSTM. Each token gets a
label, a stance and flags, and may begin a span. A span's are the means over its tokens.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from afterlog.projections.embedding.encoder import (
    WIDTH,
    Floats,
    Graph,
    Token,
    built_once,
    transformed,
)
from afterlog.projections.extraction.labels import FLAGS, LABELS, STANCES, VALUES
from afterlog.streams.events.messages import Mark

WEIGHTS = Path(__file__).with_name("heads.npz")
SCALES = ".scales"
"""Ends the name of what each row of a quantised matrix is multiplied by."""
SHAPES = 14
TUNED_LAYERS = 3
OUTPUTS = (len(LABELS), len(STANCES), len(FLAGS), 1)

_WORDS = re.compile(r"[\u3040-\u9fff]{1,2}|(?<!\S)[^\W\d_A-Z]++(?![@.]\w)")
_CUT_MATTERS = frozenset(VALUES) - {"problem"}
"""Other marks only point to some words, which are not kept as they are cut."""
_POSSIBLE = 0.02
_MOST_LABELS = 8
_HOME = LABELS.index("home")
"""Whatever may be a place is marked, since the rules' "I moved to X" stands only if it is."""


class Scores(NamedTuple):
    """Probabilities. All but the intents and languages have a row for each token."""

    labels: Floats
    stances: Floats
    flags: Floats
    begins: Floats
    intents: Floats
    languages: Floats


class Heads:
    """Thread-safe."""

    def __init__(self, file: Path = WEIGHTS) -> None:
        identity = repr(OUTPUTS).encode() + file.read_bytes()
        self._session = built_once("heads", identity, lambda: _model(file))

    def scores(self, vectors: Floats, shapes: Floats) -> Scores:
        labels, stances, flags, begins, intents, languages = self._session.run(
            None, {"vectors": vectors, "shapes": shapes}
        )
        return Scores(labels, stances, flags, begins[:, 0], intents[0], languages[0])


def stored_weights(file: Path) -> dict[str, Floats]:
    with np.load(file) as stored:
        weights = {name: stored[name].astype(np.float32) for name in stored}
    for name in [name for name in weights if name.endswith(SCALES)]:
        weights[name.removesuffix(SCALES)] *= weights.pop(name)[:, None]
    return weights


def shapes_of(text: str, tokens: Sequence[Token], from_user: bool) -> Floats:
    """What the encoder's vocabulary hides or blurs: capitals, digits, spaces and line breaks."""
    rows, end = list[tuple[float, ...]](), 0
    for token in tokens:
        piece, gap = text[token.start : token.end], text[end : token.start]
        first = piece[:1]
        rows.append(
            (
                from_user,
                bool(gap) or not end,
                "\n" in gap,
                not piece,
                piece.isdigit(),
                any(map(str.isdigit, piece)),
                first.isupper(),
                piece.isupper(),
                piece.isalpha(),
                not any(map(str.isalnum, piece)),
                "@" in piece,
                "?" in piece or "？" in piece,
                first >= "\u2e80",
                min(len(piece), 8) / 8,
            )
        )
        end = token.end if piece else end
    edge = (from_user, *[0] * (SHAPES - 1))
    return np.array([edge, *rows, edge], np.float32)


def shows_language(text: str) -> bool:
    """A name or a number does not."""
    return len(_WORDS.findall(text, 0, 400)) >= 4


def marks_of(text: str, tokens: Sequence[Token], scores: Scores) -> Iterator[Mark]:
    inside = 1 - scores.labels[:, 0]
    # A token that is only a space takes no side.
    solid = [n for n, token in enumerate(tokens) if token.start < token.end]
    gaps = ["\n\n", *(text[tokens[a].end - 1 : tokens[b].start + 1] for a, b in pairwise(solid))]
    for first, last in _runs(solid, gaps, scores):
        rows = solid[first:last]
        mark = mark_at(tokens, rows, scores)
        if mark.label in _CUT_MATTERS and mark.stance != "ask":
            edges = [inside[rows].mean(), inside[rows[0]], inside[rows[-1]]]
            # A neighbour that may well belong to it makes the cut doubtful.
            for place, neighbour in ((first, first - 1), (last, last)):
                if 0 < place < len(solid) and not is_within_a_word(gaps[place]):
                    edges.append(1 - inside[solid[neighbour]] * (1 - scores.begins[solid[place]]))
            found = (min(edges) + edges[0]) / 2
        else:
            found = inside[rows].max()
        yield mark.model_copy(
            update={"sure": _rounded(mark.sure * found), "found": _rounded(found)}
        )


def mark_at(tokens: Sequence[Token], rows: Sequence[int], scores: Scores) -> Mark:
    """What these tokens are, given that they are a span. Its surest tokens count the most."""
    weights = 1.01 - scores.labels[rows, 0]
    weights /= weights.sum()
    shares = scores.labels[rows, 1:].sum(axis=0) + 1e-9
    shares /= shares.sum()
    best, *others = np.argsort(-shares)[:_MOST_LABELS]
    stances = weights @ scores.stances[rows]
    other, fix, bare = map(_rounded, weights @ scores.flags[rows])
    return Mark(
        start=tokens[rows[0]].start,
        end=tokens[rows[-1]].end,
        label=LABELS[best + 1],
        sure=_rounded(shares[best]),
        stance=STANCES[stances.argmax()],
        stance_sure=_rounded(stances.max()),
        other=other,
        fix=fix,
        bare=bare,
        also=[LABELS[n + 1] for n in others if shares[n] >= _POSSIBLE],
    )


def _runs(solid: list[int], gaps: list[str], scores: Scores) -> Iterator[tuple[int, int]]:
    """`gaps` are what stands before each token, with a character on either side."""
    first, likeliest = None, scores.labels[:, 1:].argmax(axis=1) + 1
    for place, row in enumerate(solid):
        is_inside = scores.labels[row, 0] <= 0.5 or scores.labels[row, _HOME] >= _POSSIBLE
        gap = gaps[place]
        if first is not None:
            label = LABELS[likeliest[solid[place - 1]]]
            is_parted = gap.count("\n") > (label == "address")
            goes_on = is_within_a_word(gap) or (
                label not in _CUT_MATTERS and label == LABELS[likeliest[row]]
            )
            if not is_inside or is_parted or (scores.begins[row] > 0.5 and not goes_on):
                yield first, place
                first = None
        if first is None and is_inside:
            first = place
    if first is not None:
        yield first, len(solid)


def is_within_a_word(gap: str) -> bool:
    return len(gap) == 2 and gap.isalnum() and max(gap) < "\u2e80"


def _rounded(probability: Any) -> float:
    return round(float(probability), 2)


def _model(file: Path) -> bytes:
    weights, graph = stored_weights(file), Graph()

    def of(name: str) -> tuple[Floats, Floats]:
        return weights[f"{name}.weight"], weights[f"{name}.bias"]

    def both_ways(name: str) -> Floats:
        """PyTorch orders the gates i, f, c, o, and ONNX i, o, f, c."""
        ways = (np.split(weights[name + way], 4) for way in ("", "_reverse"))
        return np.stack([np.concatenate([i, o, f, c]) for i, f, c, o in ways])

    rows = graph.step("Add", "vectors", graph.linear("shapes", *of("shapes")))
    for number in range(TUNED_LAYERS):
        rows = transformed(graph, rows, weights.__getitem__, f"layers.{number}")
    rows = graph.step("Slice", rows, *np.array([[1], [-1]]))
    first = graph.step("Gelu", graph.quantised_linear(rows, *of("narrow")), domain="com.microsoft")
    entering, recurring = (both_ways(f"lstm.weight_{to}_l0") for to in ("ih", "hh"))
    biases = np.hstack([both_ways(f"lstm.bias_{to}_l0") for to in ("ih", "hh")])
    size, sequence = recurring.shape[2], graph.reshape(first, -1, 1, entering.shape[2])
    states = graph.step(
        "LSTM", sequence, entering, recurring, biases, hidden_size=size, direction="bidirectional"
    )
    rows = graph.step("Concat", graph.reshape(states, -1, 2 * size), first, axis=1)
    logits = graph.linear(rows, *of("tokens"))
    labels, stances, flags, begins = graph.steps("Split", 4, logits, np.array(OUTPUTS), axis=1)
    pooled = [graph.step(how, rows, axes=[0]) for how in ("ReduceMean", "ReduceMax")]
    whole = graph.step("Concat", *pooled, axis=1)
    # Tuning makes the languages alike, so they are told apart before it.
    frozen = graph.step("ReduceMean", "vectors", axes=[0])
    outputs = [
        graph.step("Softmax", labels),
        graph.step("Softmax", stances),
        graph.step("Sigmoid", flags),
        graph.step("Sigmoid", begins),
        graph.step("Softmax", graph.linear(whole, *of("intents"))),
        graph.step("Softmax", graph.linear(frozen, *of("languages"))),
    ]
    return graph.model({"vectors": WIDTH, "shapes": SHAPES}, outputs)
