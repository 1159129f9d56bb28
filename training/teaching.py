"""Fits the metric by which a span is compared with a tenant's examples.

It is within-class whitening, kept to its strongest directions: those in which the values and
wordings of one and the same attribute differ say little about which attribute a span is of.
"""

from pathlib import Path

import numpy as np

from afterlog.projections.embedding.encoder import Encoder
from afterlog.projections.reader.teaching import features_of, rows_of, states_of
from training.markup import Example, attribute_examples

_DIRECTIONS = 192


def fit_metric(encoder: Encoder, out: Path) -> None:
    def features(example: Example) -> list[np.ndarray]:
        tokens = encoder.tokens(example.text)
        states = states_of(tokens, encoder)
        values = (span for span in example.spans if span.label == "detail")
        return [features_of(states, rows_of(tokens, span.start, span.end)) for span in values]

    classes = [
        np.array([row for example in examples for row in features(example)])
        for examples in attribute_examples().values()
    ]
    residuals = np.concatenate([rows - rows.mean(axis=0) for rows in classes])
    variances, directions = np.linalg.eigh(residuals.T @ residuals)
    # The mean variance is added to each, since a few thousand examples overstate the small ones.
    scales = (variances + variances.mean()) ** -0.5
    np.savez_compressed(
        out,
        mean=np.concatenate(classes).mean(axis=0).astype(np.float16),
        directions=directions.T[-_DIRECTIONS:].astype(np.float16),
        shares=(1 - scales[-_DIRECTIONS:] / scales[-_DIRECTIONS - 1]).astype(np.float16),
    )
