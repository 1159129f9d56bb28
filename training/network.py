"""The heads in PyTorch, their targets and their loss. projections/reader/heads.py runs them."""

import random
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import safetensors
import torch
from torch import Tensor, nn
from torch.nn import functional

from afterlog.projections.embedding.encoder import ATTENTION_HEADS, FROZEN_LAYERS, WIDTH, Encoder
from afterlog.projections.extraction.labels import FLAGS, IDS, INTENTS, LABELS, LANGUAGES, STANCES
from afterlog.projections.extraction.zones import zones_of
from afterlog.projections.reader.heads import (
    OUTPUTS,
    SHAPES,
    TUNED_LAYERS,
    shapes_of,
    shows_language,
)
from training.markup import Example

_SIZE = 256
_UNKNOWN = -1
_TOKENS_A_BATCH = 768
_RATES = 2e-3, 3e-4
"""Of learning: for the new weights, and for those that start as the encoder's."""
_PLACE = {label: n for n, label in enumerate(LABELS)}


class Encoded(NamedTuple):
    """An example, or a batch of equally long ones."""

    vectors: Tensor
    shapes: Tensor
    allowed: Tensor
    """For each token, the labels that would be right."""
    stances: Tensor
    flags: Tensor
    begins: Tensor
    intent: Tensor
    language: Tensor


def encode(example: Example, encoder: Encoder) -> Encoded:
    example = _in_own_words(example)
    tokens = encoder.tokens(example.text)[:160]
    count = len(tokens)
    allowed = np.zeros((count, len(LABELS)), bool)
    allowed[:, [0, *(_PLACE[label] for label in example.unmarked)]] = True
    stances, begins = np.full((2, count), _UNKNOWN, np.int8)
    flags = np.full((count, len(FLAGS)), _UNKNOWN, np.int8)
    for span in example.spans:
        # A token that straddles an edge goes with the greater part of its characters.
        rows = [
            n
            for n, t in enumerate(tokens)
            if 2 * (min(t.end, span.end) - max(t.start, span.start)) >= max(t.end - t.start, 1)
        ]
        labels = IDS if "label" in span.unknown else (span.label,)
        allowed[rows] = np.isin(LABELS, labels)
        stances[rows] = next((n for n, each in enumerate(STANCES) if each in span.flags), 0)
        flags[rows] = [_UNKNOWN if f in span.unknown else f in span.flags for f in FLAGS]
        begins[rows] = 0
        begins[rows[:1]] = 1
    allowed[[token.start == token.end for token in tokens]] = True
    is_known = example.intent is not None and example.role == "user"
    arrays = (
        encoder.vectors(tokens),
        shapes_of(example.text, tokens, example.role == "user"),
        *(allowed, stances, flags, begins),
        np.array(INTENTS.index(example.intent) if is_known else _UNKNOWN),
        np.array(LANGUAGES.index(example.language) if shows_language(example.text) else _UNKNOWN),
    )
    return Encoded(*map(torch.from_numpy, arrays))


def _in_own_words(example: Example) -> Example:
    own = zones_of(example.text).own
    if not own.text.strip():
        return example
    moved = ((span, own.in_zone(span.start, span.end)) for span in example.spans)
    spans = tuple(span._replace(start=a, end=b) for span, (a, b) in moved if own.text[a:b].strip())
    return example._replace(text=own.text, spans=spans)


def _dropped(rows: Tensor, share: float, training: bool) -> Tensor:
    """One mask for a whole turn, which costs far less to draw than one for each token."""
    return rows * functional.dropout(torch.ones(len(rows), 1, rows.shape[2]), share, training)


def _table(**modules: nn.Module) -> nn.ModuleDict:
    return nn.ModuleDict(modules)


class _Layer(nn.Module):
    """Of BERT, with the names that its published weights have."""

    def __init__(self) -> None:
        super().__init__()
        parts = {name: nn.Linear(WIDTH, WIDTH) for name in ("query", "key", "value")}
        output = _table(dense=nn.Linear(WIDTH, WIDTH), LayerNorm=nn.LayerNorm(WIDTH, 1e-12))
        self.attention = nn.ModuleDict({"self": _table(**parts), "output": output})
        self.intermediate = _table(dense=nn.Linear(WIDTH, 4 * WIDTH))
        self.output = _table(
            dense=nn.Linear(4 * WIDTH, WIDTH), LayerNorm=nn.LayerNorm(WIDTH, 1e-12)
        )

    def forward(self, rows: Tensor) -> Tensor:
        def added(change: Tensor, before: Tensor, to: nn.Module) -> Tensor:
            return to.LayerNorm(before + _dropped(to.dense(change), 0.1, self.training))

        queries, keys, values = (
            part(rows).unflatten(2, (ATTENTION_HEADS, -1)).transpose(1, 2)
            for part in self.attention["self"].values()
        )
        # On turns this short, the library's fused attention is several times slower.
        shares = (queries @ keys.mT).float().mul(queries.shape[3] ** -0.5).softmax(3)
        mixed = (shares @ values).transpose(1, 2).flatten(2)
        rows = added(mixed, rows, self.attention["output"])
        return added(functional.gelu(self.intermediate.dense(rows)), rows, self.output)


class Network(nn.Module):
    def __init__(self, published: Path) -> None:
        super().__init__()
        self.shapes = nn.Linear(SHAPES, WIDTH)
        self.layers = nn.Sequential(*(_Layer() for _ in range(TUNED_LAYERS)))
        self.narrow = nn.Linear(WIDTH, _SIZE)
        self.lstm = nn.LSTM(_SIZE, _SIZE // 2, batch_first=True, bidirectional=True)
        self.tokens = nn.Linear(2 * _SIZE, sum(OUTPUTS))
        self.intents = nn.Linear(4 * _SIZE, len(INTENTS))
        self.languages = nn.Linear(WIDTH, len(LANGUAGES))
        for parameter in self.shapes.parameters():
            nn.init.zeros_(parameter)
        file = safetensors.safe_open(published, "pt")
        for number, layer in enumerate(self.layers, FROZEN_LAYERS):
            names = layer.state_dict()
            layer.load_state_dict(
                {n: file.get_tensor(f"encoder.layer.{number}.{n}") for n in names}
            )

    def forward(self, vectors: Tensor, shapes: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        rows = self.layers(_dropped(vectors, 0.05, self.training) + self.shapes(shapes))[:, 1:-1]
        first = functional.gelu(self.narrow(_dropped(rows, 0.1, self.training)))
        rows = _dropped(torch.cat([self.lstm(first)[0], first], dim=2), 0.15, self.training)
        whole = torch.cat([rows.mean(1), rows.amax(1)], dim=1)
        return self.tokens(rows), self.intents(whole), self.languages(vectors.mean(1))


def fit(
    network: Network, epoch: Callable[[int], Sequence[Encoded]], epochs: int, pace: float, seed: int
) -> None:
    """`pace` scales the learning rates."""
    tuned = list(network.layers.parameters())
    new = [p for name, p in network.named_parameters() if not name.startswith("layers.")]
    optimiser = torch.optim.AdamW(
        [{"params": new}, {"params": tuned}], weight_decay=0.05, fused=True
    )
    shuffler = random.Random(seed)
    for number in range(epochs):
        started, batches = time.process_time(), list(_batches(epoch(number), shuffler))
        shuffler.shuffle(batches)
        total = 0.0
        for n, examples in enumerate(batches):
            done = (number + n / len(batches)) / epochs
            for group, rate in zip(optimiser.param_groups, _RATES, strict=True):
                group["lr"] = pace * rate * min(done / 0.03 + 0.01, 1.01 - done)
            loss = _loss(network, Encoded(*map(torch.stack, zip(*examples, strict=True))))
            optimiser.zero_grad()
            loss.backward()
            nn.utils.clip_grad_norm_(network.parameters(), 1.0)
            optimiser.step()
            total += loss.item()
        seconds = time.process_time() - started
        print(f"epoch {number + 1}: loss {total / len(batches):.3f}, {seconds:.0f} s", flush=True)


def _batches(examples: Sequence[Encoded], shuffler: random.Random) -> Iterator[list[Encoded]]:
    """Equal lengths need no padding, which would reach into the backward LSTM."""
    by_length: dict[int, list[Encoded]] = {}
    for example in shuffler.sample(examples, len(examples)):
        by_length.setdefault(len(example.vectors), []).append(example)
    for length, some in by_length.items():
        size = min(_TOKENS_A_BATCH // length, 96)
        for start in range(0, len(some), size):
            yield some[start : start + size]


def _loss(network: Network, batch: Encoded) -> Tensor:
    """A sum over a fixed divisor, so that a small batch counts for little."""
    with torch.autocast("cpu", torch.bfloat16):
        outputs = network(batch.vectors, batch.shapes)
    logits, intents, languages = (each.float() for each in outputs)
    labels, stances, flags, begins = logits.split(OUTPUTS, dim=2)
    wrong = labels.logsumexp(2) - labels.masked_fill(~batch.allowed, -1e4).logsumexp(2)

    def chosen(scores: Tensor, targets: Tensor) -> Tensor:
        return functional.cross_entropy(
            scores.flatten(0, -2), targets.flatten().long(), ignore_index=_UNKNOWN, reduction="sum"
        )

    def binary(scores: Tensor, targets: Tensor) -> Tensor:
        known = targets != _UNKNOWN
        return functional.binary_cross_entropy_with_logits(
            scores[known], targets[known].float(), reduction="sum"
        )

    spans = chosen(stances, batch.stances) + binary(flags, batch.flags)
    cuts = binary(begins[..., 0], batch.begins)
    turns = 0.5 * chosen(intents, batch.intent) + 0.1 * chosen(languages, batch.language)
    return (wrong.sum() + 0.7 * spans + 0.5 * cuts + turns) / 400
