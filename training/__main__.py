"""python -m training DATA_FOLDER: trains the reader's heads, and writes them into the package."""

import argparse
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch

from afterlog.projections.embedding import hub
from afterlog.projections.embedding.encoder import VOCABULARY_FILE, WEIGHTS_FILE, Encoder, quantised
from afterlog.projections.embedding.hub import READER_MODEL
from afterlog.projections.reader.heads import SCALES, WEIGHTS
from training.markup import written_examples
from training.network import Encoded, Network, encode, fit
from training.public import public_examples
from training.variation import Variation

_PUBLIC_AN_EPOCH = {
    **{"said": 1100, "answers": 500, "multidogo": 400, "restaurant8k": 200, "nlupp": 150},
    **{"banking77": 500, "clinc150": 500, "abcd": 400},
    **{"crosswoz-user": 250, "crosswoz-assistant": 40},
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of public data sets")
    parser.add_argument("--out", type=Path, default=WEIGHTS)
    parser.add_argument("--epochs", type=int, default=8)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    torch.set_num_threads(1)  # More would make the sums' order, and so the weights, vary.
    torch.set_flush_denormal(True)
    torch.manual_seed(options.seed)

    published = hub.fetch(READER_MODEL, WEIGHTS_FILE)
    encoder = Encoder(published, hub.fetch(READER_MODEL, VOCABULARY_FILE))
    written, public = written_examples(), public_examples(options.data)
    vary = Variation(written, options.seed)

    def epoch(number: int) -> list[Encoded]:
        examples = [vary(each, language) for language, some in written.items() for each in some]
        for sort, count in _PUBLIC_AN_EPOCH.items():
            some = public[sort]
            examples += (some[n % len(some)] for n in range(number * count, (number + 1) * count))
        return [encode(example, encoder) for example in examples]

    network = Network(published)
    for _ in fit(network, epoch, options.epochs, options.seed):
        np.savez_compressed(options.out, **dict(_stored(network)))


def _stored(network: Network) -> Iterator[tuple[str, np.ndarray]]:
    """The large matrices are stored as they will be run."""
    for name, weight in network.state_dict().items():
        if name.startswith("layers.") and weight.dim() == 2:
            yield from zip((name, name + SCALES), quantised(weight.numpy()), strict=True)
        else:
            yield name, weight.half().numpy()


main()
