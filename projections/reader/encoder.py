"""The frozen multilingual encoder: a text's tokens, and a vector for each.

It is the lower layers of a published BERT model, quantised on loading. One text runs at a time,
since a quantised model scales its activations over a whole batch.
"""

from collections.abc import Callable, Sequence
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from afterlog.projections.reader.graph import Floats, Graph

WEIGHTS_FILE, VOCABULARY_FILE = "model.safetensors", "sentencepiece.bpe.model"
FROZEN_LAYERS, ALL_LAYERS = 3, 12
"""The heads read the output of the third. Only teaching by example needs the rest."""
WIDTH, ATTENTION_HEADS = 384, 12

Weights = Callable[[str], Floats]

_OPENING, _CLOSING, _UNKNOWN = 0, 2, 3


class Token(NamedTuple):
    id: int
    start: int
    end: int
    """Its characters, without the space before it. A token that is only a space has none."""


class Encoder:
    """Thread-safe."""

    def __init__(self, weights: Path, vocabulary: Path) -> None:
        import safetensors
        import sentencepiece

        self._pieces = sentencepiece.SentencePieceProcessor(model_file=str(vocabulary))
        file: Any = safetensors.safe_open(weights, "numpy")
        # Four fifths of the file. It stays on the disk, and only the rows in use are paged in.
        self._words = file.get_slice("embeddings.word_embeddings.weight")
        self._places: Floats = (
            file.get_tensor("embeddings.position_embeddings.weight")
            + file.get_tensor("embeddings.token_type_embeddings.weight")[0]
        )
        self._session = cache(partial(_session, file))
        self._session(FROZEN_LAYERS)

    def tokens(self, text: str) -> list[Token]:
        tokens = []
        pieces = self._pieces.encode(text, return_type="offset_mapping")
        for number, (start, end) in zip(pieces["ids"], pieces["offsets"], strict=True):
            start = end - len(text[start:end].lstrip())
            # The model numbers its words one higher than the vocabulary does.
            tokens.append(Token(number + 1 if number else _UNKNOWN, start, end))
        return tokens

    def vectors(self, tokens: Sequence[Token], layers: int = FROZEN_LAYERS) -> Floats:
        """A row for each of up to 510 tokens, between those for the text's opening and closing."""
        ids = [_OPENING, *(token.id for token in tokens), _CLOSING]
        words = np.concatenate([self._words[n : n + 1] for n in ids])
        placed = words + self._places[: len(ids)]
        rows: Floats = self._session(layers).run(None, {"words": placed})[0]
        return rows


def _session(file: Any, layers: int) -> Any:
    graph = Graph()
    rows = _normalised(graph, "words", file.get_tensor, "embeddings")
    for number in range(layers):
        rows = transformed(graph, rows, file.get_tensor, f"encoder.layer.{number}")
    return graph.session({"words": WIDTH}, [rows])


def transformed(graph: Graph, rows: str, weight: Weights, layer: str) -> str:
    """Adds one layer of BERT to a graph."""
    size = WIDTH // ATTENTION_HEADS

    def linear(rows: str, name: str, scale: float = 1) -> str:
        weights = (weight(f"{layer}.{name}.{part}") * scale for part in ("weight", "bias"))
        return graph.quantised_linear(rows, *weights)

    def added(rows: str, before: str, name: str) -> str:
        total = graph.step("Add", linear(rows, f"{name}.dense"), before)
        return _normalised(graph, total, weight, f"{layer}.{name}")

    def by_head(name: str, order: list[int], scale: float = 1) -> str:
        projected = linear(rows, f"attention.self.{name}", scale)
        split = graph.reshape(projected, -1, ATTENTION_HEADS, size)
        return graph.step("Transpose", split, perm=order)

    queries, keys = by_head("query", [1, 0, 2], size**-0.5), by_head("key", [1, 2, 0])
    shares = graph.step("Softmax", graph.step("MatMul", queries, keys))
    mixed = graph.step("MatMul", shares, by_head("value", [1, 0, 2]))
    joined = graph.reshape(graph.step("Transpose", mixed, perm=[1, 0, 2]), -1, WIDTH)
    attended = added(joined, rows, "attention.output")
    wide = graph.step("Gelu", linear(attended, "intermediate.dense"), domain="com.microsoft")
    return added(wide, attended, "output")


def _normalised(graph: Graph, rows: str, weight: Weights, name: str) -> str:
    weights = (weight(f"{name}.LayerNorm.{part}") for part in ("weight", "bias"))
    return graph.step("LayerNormalization", rows, *weights, epsilon=1e-12)
