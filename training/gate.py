"""python -m training.gate DATA_FOLDER: trains the gate that spares the heads.

It learns from the examples' labels, and from what the heads find in the support chats that are not
held out. So run this after training the heads.
"""

import argparse
import random
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import safetensors
import torch
from torch import Tensor, nn
from torch.nn import functional

from afterlog.projections.embedding.encoder import WIDTH, Encoder, encoder_files
from afterlog.projections.embedding.hub import READER_MODEL
from afterlog.projections.extraction.labels import LANGUAGES
from afterlog.projections.extraction.zones import zones_of
from afterlog.projections.reader import gate
from afterlog.projections.reader.heads import Heads, marks_of, shapes_of, shows_language
from training.markup import Example, attribute_examples, written_examples
from training.public import labelled_chats, public_examples, training_chats
from training.variation import Variation

_WORD, _FILTERS = 24, 48
_EPOCHS, _BATCH, _LONGEST = 4, 128, 72
_MISS = 3.0
"""How much worse it is to pass over a finding than to read a turn for nothing."""
_UNKNOWN_SHARE = 0.04
_IDLE = ("detail", "amount", "due")
"""Alone, these marks give no fact."""


class Case(NamedTuple):
    ids: list[int]
    from_user: bool
    has_finding: bool
    language: int


def _has_finding(role: str, labels: Iterable[tuple[str, bool]]) -> bool:
    """Each label comes with whether it is asked for."""
    return any(label not in _IDLE or (asks and role != "user") for label, asks in labels)


def cases(data: Path, encoder: Encoder, seed: int) -> Iterator[Case]:
    def case(example: Example, has_finding: bool) -> Case:
        text = zones_of(example.text).own.text
        language = LANGUAGES.index(example.language) if shows_language(text) else -1
        ids = [token.id for token in encoder.tokens(text)[:_LONGEST]]
        return Case(ids, example.role == "user", has_finding, language)

    written, public = written_examples(), public_examples(data)
    others = (written_examples("conversations"), attribute_examples())
    examples = [each for part in (written, *others) for some in part.values() for each in some]
    vary = Variation(written, seed)
    examples += [vary(each, each.language) for each in examples[::6]]
    examples += labelled_chats(data)
    examples += (each for sort in ("said", "answers", "names") for each in public[sort][:2000])
    for each in examples:
        labels = ((span.label, "ask" in span.flags) for span in each.spans)
        yield case(each, bool(each.intent) or _has_finding(each.role, labels))
    heads = Heads()
    for each in training_chats(data)[::2]:
        if not (tokens := encoder.tokens(each.text)[:_LONGEST]):
            continue
        shapes = shapes_of(each.text, tokens, each.role == "user")
        scores = heads.scores(encoder.vectors(tokens), shapes)
        marks = [mark for mark in marks_of(each.text, tokens, scores) if mark.found >= 0.5]
        has_intent = each.role == "user" and scores.intents[1:].max() >= 0.7
        labels = ((mark.label, mark.stance == "ask") for mark in marks)
        yield case(each, has_intent or _has_finding(each.role, labels))


class Network(nn.Module):
    """A word starts from the encoder's vector for it, so that a rare one is like its synonyms."""

    def __init__(self, published: Tensor) -> None:
        super().__init__()
        self.published = (
            functional.pad(published - published.mean(0), (0, 0, 2, 0)) / published.std()
        )
        self.narrow = nn.Linear(WIDTH, _WORD, bias=False)
        self.own = nn.Parameter(torch.zeros(len(self.published), _WORD))
        self.filters = nn.Linear(3 * _WORD, _FILTERS, bias=False)
        self.roles = nn.Parameter(torch.zeros(2, _FILTERS))
        self.output = nn.Linear(_FILTERS, 1 + len(LANGUAGES))

    def words(self, places: Tensor) -> Tensor:
        return self.narrow(self.published[places]) + functional.embedding(places, self.own)

    def forward(self, places: Tensor, from_user: Tensor) -> Tensor:
        words = functional.dropout(self.words(functional.pad(places, (1, 1))), 0.15)
        triples = torch.cat([words[:, :-2], words[:, 1:-1], words[:, 2:]], dim=2)
        return self.output((self.filters(triples).amax(1) + self.roles[from_user]).relu())


def fit(network: Network, some: list[Case], places: dict[int, int], seed: int) -> None:
    by_length: dict[int, list[Case]] = {}
    draw = random.Random(seed)
    for each in draw.sample(some, len(some)):
        by_length.setdefault(len(each.ids), []).append(
            each._replace(ids=[places.get(number, 1) for number in each.ids])
        )
    batches = [
        [torch.tensor(column).long() for column in zip(*same[n : n + _BATCH], strict=True)]
        for same in by_length.values()
        for n in range(0, len(same), _BATCH)
    ]
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.05, fused=True)
    order = [each for _ in range(_EPOCHS) for each in draw.sample(batches, len(batches))]
    for step, (ids, from_user, due, languages) in enumerate(order):
        optimiser.param_groups[0]["lr"] = 4e-3 * (1 - step / len(order))
        # An unknown token takes the place of a known one only where there is a finding.
        hidden = torch.rand(ids.shape) < _UNKNOWN_SHARE * due[:, None]
        logits = network(ids.masked_fill(hidden, 1), from_user)
        finding = functional.binary_cross_entropy_with_logits(
            logits[:, 0], due.float(), pos_weight=torch.tensor(_MISS), reduction="sum"
        )
        language = functional.cross_entropy(
            logits[:, 1:], languages, ignore_index=-1, reduction="sum"
        )
        optimiser.zero_grad()
        ((finding + 0.3 * language) / _BATCH).backward()
        optimiser.step()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of public data sets")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    torch.set_num_threads(1)
    torch.manual_seed(options.seed)
    files = encoder_files(READER_MODEL)
    some = [each for each in cases(options.data, Encoder(*files), options.seed) if each.ids]
    counts = Counter(number for each in some for number in each.ids)
    ids = sorted(number for number, count in counts.items() if count > 2)
    published = safetensors.safe_open(files[0], "pt").get_tensor(
        "embeddings.word_embeddings.weight"
    )
    network = Network(published[ids])
    fit(network, some, {number: place for place, number in enumerate(ids, 2)}, options.seed)
    weights = {
        "words": network.words(torch.arange(len(ids) + 2)),
        "filters": network.filters.weight.T,
        "roles": network.roles,
        "output": network.output.weight.T,
        "bias": network.output.bias,
    }
    stored = {name: each.detach().half().numpy() for name, each in weights.items()}
    np.savez_compressed(gate.WEIGHTS, ids=np.array(ids, np.int32), **stored)


if __name__ == "__main__":
    main()
