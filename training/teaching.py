"""python -m training.teaching: fits what picks a taught attribute's value, and writes its weights.

First comes a metric. It is within-class whitening, kept to its strongest directions: those in which
the values and wordings of one attribute differ say little about which attribute a span is of.

Then comes the network that picks a span. It learns from attributes that neither the heads nor the
metric have seen, since a tenant's will be as new to them. So run this after training the heads.
"""

import argparse
import random
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import orjson
import torch
from torch import nn

from afterlog.projections.embedding.embedder import unit
from afterlog.projections.embedding.encoder import Encoder, Floats, encoder_files
from afterlog.projections.embedding.hub import READER_MODEL
from afterlog.projections.reader import teaching
from afterlog.projections.reader.heads import Heads, shapes_of
from afterlog.projections.reader.teaching import Lesson, Spans, Weights
from training.markup import EXAMPLES, attribute_examples

LESSONS = EXAMPLES / "lessons.jsonl"

_VALUE = re.compile(r"\[(.+?)\]")
_DIRECTIONS = 192
_HIDDEN, _NETWORKS = 16, 4
_STEPS, _BATCH = 500, 128
_RIVALS = 24
"""Of a turn's spans, so many of the most tempting are learned from."""
_STRANGERS = 2
"""Each turn is also tried with the examples of so many other attributes, and must give nothing."""
_FOLDS = 4


class Trial(NamedTuple):
    """One turn, with one choice of examples."""

    attribute: str
    sort: str
    spans: Spans
    features: Floats
    fit: Floats
    """For each span, 1 if it is the value, and less if it is the value cut another way."""


def fit_metric(encoder: Encoder) -> Weights:
    def parts(text: str, start: int, end: int) -> Floats:
        rows = teaching.rows_of(tokens := encoder.tokens(text), start, end)
        return Spans(text, tokens, [(rows[0], rows[-1])], encoder).parts.ravel()

    classes = [
        np.array([parts(e.text, *s[:2]) for e in some for s in e.spans if s.label == "detail"])
        for some in attribute_examples().values()
    ]
    residuals = np.concatenate([rows - rows.mean(axis=0) for rows in classes])
    variances, directions = np.linalg.eigh(residuals.T @ residuals)
    # The mean variance is added to each, since a few thousand examples overstate the small ones.
    scales = (variances + variances.mean()) ** -0.5
    metric = {
        "mean": np.concatenate(classes).mean(axis=0),
        "directions": directions.T[-_DIRECTIONS:],
        "shares": 1 - scales[-_DIRECTIONS:] / scales[-_DIRECTIONS - 1],
        "attributes": directions[:0],
    }
    centres = [teaching.vectors_of(rows, metric).whitened.mean(axis=0) for rows in classes]
    return metric | {"attributes": unit(np.array(centres))}


def trials(encoder: Encoder, heads: Heads, metric: Weights, seed: int) -> Iterator[Trial]:
    sets, draw = list(map(orjson.loads, LESSONS.read_bytes().splitlines())), random.Random(seed)

    def lesson(attribute: str, examples: Sequence[str]) -> Lesson:
        studied = [teaching.studied(each, encoder, heads) for each in examples]
        return teaching.lesson_of(attribute, studied, [], encoder, metric)

    given = {each["attribute"]: lesson(each["attribute"], each["examples"]) for each in sets}
    for each in sets:
        name, drawn = each["attribute"], draw.sample(each["turns"], 4)
        few = lesson(name, draw.sample(each["examples"], draw.randint(1, 3)))
        # A name need not say anything, and examples may be as messy as any turn.
        messy = lesson(draw.choice([name, "field"]), drawn)
        # Those that are marked in real messages often differ in nothing but their values.
        before, _, after = _VALUE.split(draw.choice(each["examples"]))
        values = [_VALUE.split(turn)[1] for turn in (*each["examples"], *each["turns"][:4])]
        same = [f"{before}[{value}]{after}" for value in draw.sample(values, len(values))]
        alike = lesson(name, same[:3])
        strangers = [n for n in given if {*n.split("_")}.isdisjoint(name.split("_"))]
        for marked in (*each["turns"], *same[3:], *each["negatives"]):
            text, value = re.sub(r"[\[\]]", "", marked), _VALUE.search(marked)
            tokens = encoder.tokens(text)
            scores = heads.scores(encoder.vectors(tokens), shapes_of(text, tokens, from_user=True))
            spans = Spans(
                text, tokens, teaching.short_spans(text, tokens, teaching.LONGEST), encoder
            )
            vectors, none = (
                teaching.vectors_of(spans.parts, metric),
                np.zeros(len(spans.words), np.float32),
            )
            fit = np.array([_fit(words, value[1]) for words in spans.words]) if value else none
            tried = [("given", given[name], fit), ("few", few, fit), ("alike", alike, fit)]
            tried += [("messy", messy, fit)] * (marked not in drawn)
            tried += [("stranger", given[n], none) for n in draw.sample(strangers, _STRANGERS)] * (
                bool(value)
            )
            for sort, taught, due in tried:
                features = teaching.features_of(spans, vectors, scores, taught)
                yield Trial(name, sort, spans, features, due)


def _fit(words: str, value: str) -> float:
    shorter, longer = sorted((words, value), key=len)
    share = len(shorter) / len(longer)
    return share**6 if shorter in longer and share >= 0.5 else 0


def fit_network(tried: Sequence[Trial], seed: int) -> Weights:
    """Several small ones, which are stored as one that gives their mean."""
    torch.manual_seed(seed)
    rows, fits = map(torch.tensor, map(np.stack, zip(*map(_rivals, tried), strict=True)))
    fits = torch.cat([fits, (fits.sum(1, keepdim=True) == 0).float()], dim=1)
    mean, spread = rows.mean((0, 1)), rows.std((0, 1))
    rows = (rows - mean) / spread
    hidden = nn.Linear(rows.shape[2], _NETWORKS * _HIDDEN)
    output = nn.Parameter(torch.randn(_NETWORKS, _HIDDEN) / _HIDDEN)
    optimiser = torch.optim.AdamW([*hidden.parameters(), output], weight_decay=0.3)
    for step in range(_STEPS):
        optimiser.param_groups[0]["lr"] = 0.02 * (1 - step / _STEPS)
        batch = torch.randint(len(rows), (_BATCH,))
        # Noise that is the same for all of a turn's spans keeps it from knowing the attribute.
        noisy = rows[batch] + 0.3 * torch.randn(_BATCH, 1, rows.shape[2])
        logits = (hidden(noisy).relu().unflatten(2, output.shape) * output).sum(3)
        shares = nn.functional.pad(logits, (0, 0, 0, 1)).softmax(1)
        loss = -((shares * fits[batch, :, None]).sum(1) + 1e-3).log().mean()
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
    weight = (hidden.weight / spread).detach()
    return {
        "hidden": weight.T.numpy(),
        "bias": (hidden.bias.detach() - weight @ mean).numpy(),
        "output": output.detach().flatten().numpy() / _NETWORKS,
    }


def _rivals(trial: Trial) -> tuple[Floats, Floats]:
    """The value, and the spans that are most like the examples or that the heads like most."""
    ranks = [np.argsort(np.argsort(-trial.features[:, n])) for n in teaching.TEMPTING]
    order = np.argsort(np.min(ranks, axis=0) - 1000 * (trial.fit == trial.fit.max()) * trial.fit)
    kept = np.resize(order[:_RIVALS], _RIVALS)
    return trial.features[kept], trial.fit[kept].astype(np.float32)


def cross_validate(tried: Sequence[Trial], seed: int) -> None:
    """Each attribute is judged by a network that has not seen it, before the fold's checks."""
    names, results = sorted({each.attribute for each in tried}), []
    for fold in range(_FOLDS):
        apart = names[fold::_FOLDS]
        weights = fit_network([each for each in tried if each.attribute not in apart], seed)
        for each in (each for each in tried if each.attribute in apart):
            best, sure = teaching.chosen(each.spans, each.features, weights)
            results.append((each.sort, each.fit.any(), each.fit[best] > 0, sure))
    for least in (0.4, 0.5, 0.6, 0.7, 0.8):
        cases, found = Counter[str](), Counter[str]()
        for sort, is_due, is_right, sure in results:
            measure = f"{sort} {'found' if is_due else 'false'}"
            cases[measure] += 1
            found[measure] += sure >= least and (is_right or not is_due)
        print(least, *(f"{key} {found[key] / cases[key]:.3f}," for key in sorted(cases)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--cross-validate", action="store_true")
    options = parser.parse_args()
    torch.set_num_threads(1)
    encoder = Encoder(*encoder_files(READER_MODEL))
    metric = {name: each.astype(np.float16) for name, each in fit_metric(encoder).items()}
    as_run = {name: each.astype(np.float32) for name, each in metric.items()}
    tried = list(trials(encoder, Heads(), as_run, options.seed))
    if options.cross_validate:
        cross_validate(tried, options.seed)
    np.savez_compressed(teaching.WEIGHTS, **metric, **fit_network(tried, options.seed))


if __name__ == "__main__":
    main()
