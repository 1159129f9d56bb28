"""python -m training DATA_FOLDER: trains the reader's heads, and writes them into the package.

The first stage learns from single turns. The second goes on from its weights, with whole
conversations in every epoch, and a share each of the single turns, real chats and attributes.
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
from training.markup import Example, attribute_examples, written_examples
from training.network import Encoded, Network, encode, fit
from training.public import labelled_chats, public_examples
from training.variation import Variation

_PUBLIC_AN_EPOCH = {
    **{"said": 900, "answers": 400, "names": 500, "multidogo": 400, "restaurant8k": 200},
    **{"nlupp": 150, "banking77": 500, "clinc150": 500, "abcd": 400},
    **{"crosswoz-user": 700, "crosswoz-assistant": 200},
}
_FIRST_EPOCHS, _SECOND_EPOCHS = 8, 8
_SECOND_PACE = 0.6


class Course:
    """The examples of each epoch."""

    def __init__(self, data: Path, encoder: Encoder, seed: int) -> None:
        self._encoder = encoder
        single, conversations = written_examples(), written_examples("conversations")
        self._vary = Variation({key: single[key] + conversations[key] for key in single}, seed)
        self._single, self._conversations = _all(single), _all(conversations)
        self._attributes, self._chats = _all(attribute_examples()), labelled_chats(data)
        self._public = public_examples(data)

    def first(self, number: int) -> list[Encoded]:
        return self._encoded(self._single, number)

    def second(self, number: int) -> list[Encoded]:
        chats = (e for n, e in enumerate(self._chats) if e.language == "zh" or (n + number) % 2)
        shares = [*self._single[number % 4 :: 4], *self._attributes[number % 2 :: 2], *chats]
        return self._encoded(self._conversations + shares, _FIRST_EPOCHS + number)

    def _encoded(self, labelled: list[Example], number: int) -> list[Encoded]:
        examples = [self._vary(each, each.language) for each in labelled]
        examples += filter(None, map(self._vary.answer, labelled[number % 5 :: 5]))
        for sort, count in _PUBLIC_AN_EPOCH.items():
            some = self._public[sort]
            examples += (some[n % len(some)] for n in range(number * count, (number + 1) * count))
        return [encode(example, self._encoder) for example in examples]


def _all(examples: dict[str, list[Example]]) -> list[Example]:
    return [each for some in examples.values() for each in some]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of public data sets")
    parser.add_argument("--out", type=Path, default=WEIGHTS)
    parser.add_argument("--resume", type=Path, help="weights that stand in for the first stage")
    parser.add_argument("--epochs", type=int, default=_SECOND_EPOCHS, help="of the second stage")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    torch.set_num_threads(1)  # More would make the sums' order, and so the weights, vary.
    torch.set_flush_denormal(True)

    published = hub.fetch(READER_MODEL, WEIGHTS_FILE)
    encoder = Encoder(published, hub.fetch(READER_MODEL, VOCABULARY_FILE))
    stages = (Course.first, _FIRST_EPOCHS, 1.0), (Course.second, options.epochs, _SECOND_PACE)
    start = options.resume
    for epoch, epochs, pace in stages[-1:] if start else stages:
        torch.manual_seed(options.seed)
        network, course = Network(published), Course(options.data, encoder, options.seed)
        if start:
            network.load_state_dict(_weights(start))
        fit(network, partial(epoch, course), epochs, pace, options.seed)
        if options.resume:
            # Halfway back, it has forgotten less, and reads unseen turns better than at either end.
            old, new = _weights(options.resume), network.state_dict()
            network.load_state_dict({name: (old[name] + new[name]) / 2 for name in old})
        np.savez_compressed(options.out, **dict(_stored(network)))
        start = options.out


def _weights(file: Path) -> dict[str, torch.Tensor]:
    return {name: torch.tensor(weight) for name, weight in stored_weights(file).items()}


def _stored(network: Network) -> Iterator[tuple[str, np.ndarray]]:
    """The large matrices are stored as they will be run."""
    for name, weight in network.state_dict().items():
        if name.startswith("layers.") and weight.dim() == 2:
            yield from zip((name, name + SCALES), quantised(weight.numpy()), strict=True)
        else:
            yield name, weight.half().numpy()


main()
