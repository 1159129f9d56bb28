"""python -m training DATA_FOLDER: trains the reader's heads, and writes them into the package.

The first stage learns from single turns. The second goes on from its weights, with whole
conversations, real chats and tenants' attributes beside half of the first stage's turns an epoch.
"""

import argparse
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import torch

from afterlog.projections.embedding import hub
from afterlog.projections.embedding.encoder import VOCABULARY_FILE, WEIGHTS_FILE, Encoder, quantised
from afterlog.projections.embedding.hub import READER_MODEL
from afterlog.projections.reader.heads import SCALES, WEIGHTS, stored_weights
from afterlog.projections.reader.teaching import METRIC
from training.markup import Example, attribute_examples, written_examples
from training.network import Encoded, Network, encode, fit
from training.public import labelled_chats, public_examples
from training.teaching import fit_metric
from training.variation import Variation

_PUBLIC_AN_EPOCH = {
    **{"said": 1100, "answers": 500, "multidogo": 400, "restaurant8k": 200, "nlupp": 150},
    **{"banking77": 500, "clinc150": 500, "abcd": 400},
    **{"crosswoz-user": 250, "crosswoz-assistant": 40},
}
_FIRST_EPOCHS, _SECOND_EPOCHS = 8, 4
_SECOND_PACE = 0.6


class Course:
    """The examples of each epoch."""

    def __init__(self, data: Path, encoder: Encoder, seed: int) -> None:
        self._encoder = encoder
        self._written, self._public = written_examples(), public_examples(data)
        self._vary = Variation(self._written, seed)
        later = (*written_examples("conversations").values(), *attribute_examples().values())
        self._later = [each for some in (*later, labelled_chats(data)) for each in some]

    def first(self, number: int) -> list[Encoded]:
        return self._encoded([each for some in self._written.values() for each in some], number)

    def second(self, number: int) -> list[Encoded]:
        half = [each for some in self._written.values() for each in some[number % 2 :: 2]]
        return self._encoded([*half, *self._later], _FIRST_EPOCHS + number)

    def _encoded(self, labelled: list[Example], number: int) -> list[Encoded]:
        examples = [self._vary(each, each.language) for each in labelled]
        for sort, count in _PUBLIC_AN_EPOCH.items():
            some = self._public[sort]
            examples += (some[n % len(some)] for n in range(number * count, (number + 1) * count))
        return [encode(example, self._encoder) for example in examples]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of public data sets")
    parser.add_argument("--out", type=Path, default=WEIGHTS)
    parser.add_argument("--resume", type=Path, help="weights that stand in for the first stage")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    torch.set_num_threads(1)  # More would make the sums' order, and so the weights, vary.
    torch.set_flush_denormal(True)

    published = hub.fetch(READER_MODEL, WEIGHTS_FILE)
    encoder = Encoder(published, hub.fetch(READER_MODEL, VOCABULARY_FILE))
    fit_metric(encoder, options.out.with_name(METRIC.name))
    stages = (Course.first, _FIRST_EPOCHS, 1.0), (Course.second, _SECOND_EPOCHS, _SECOND_PACE)
    start = options.resume
    for epoch, epochs, pace in stages[bool(start) :]:
        torch.manual_seed(options.seed)
        network, course = Network(published), Course(options.data, encoder, options.seed)
        if start:
            network.load_state_dict({k: torch.tensor(v) for k, v in stored_weights(start).items()})
        for _ in fit(network, partial(epoch, course), epochs, pace, options.seed):
            np.savez_compressed(options.out, **dict(_stored(network)))
        start = options.out


def _stored(network: Network) -> Iterator[tuple[str, np.ndarray]]:
    """The large matrices are stored as they will be run."""
    for name, weight in network.state_dict().items():
        if name.startswith("layers.") and weight.dim() == 2:
            yield from zip((name, name + SCALES), quantised(weight.numpy()), strict=True)
        else:
            yield name, weight.half().numpy()


main()
