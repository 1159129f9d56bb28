"""The frozen multilingual encoder: a text's tokens, and a vector for each.

It is the lower layers of a published BERT model, quantised on loading. One text runs at a time,
since a quantised model scales its activations over a whole batch.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from afterlog.projections.embedding.local_models import open_session

Floats = NDArray[np.float32]

_PEAK = 63
"""Weights have 7 bits. With 8, the sums of two products saturate on AVX2."""


def quantised(weight: Floats) -> tuple[NDArray[np.int8], Floats]:
    """With a scale for each row."""
    scales = np.maximum(np.abs(weight).max(axis=1), 1e-9) / _PEAK
    return np.rint(weight / scales[:, None]).astype(np.int8), scales


class Graph:
    """Each step gives the name of its result, which later steps take as an operand."""

    def __init__(self) -> None:
        import onnx  # It loads slowly.

        self._onnx = onnx
        self._nodes: list[Any] = []
        self._constants: list[Any] = []

    def step(self, kind: str, *operands: str | NDArray[Any], **attributes: Any) -> str:
        return self.steps(kind, 1, *operands, **attributes)[0]

    def steps(
        self, kind: str, results: int, *operands: str | NDArray[Any], **attributes: Any
    ) -> list[str]:
        inputs = [each if isinstance(each, str) else self._constant(each) for each in operands]
        outputs = [f"n{len(self._nodes)}.{n}" for n in range(results)]
        self._nodes.append(self._onnx.helper.make_node(kind, inputs, outputs, **attributes))
        return outputs

    def linear(self, rows: str, weight: Floats, bias: Floats) -> str:
        return self.step("Add", self.step("MatMul", rows, np.ascontiguousarray(weight.T)), bias)

    def quantised_linear(self, rows: str, weight: Floats, bias: Floats) -> str:
        whole, scales = quantised(weight)
        whole = np.ascontiguousarray(whole.T)
        return self.step(
            "DynamicQuantizeMatMul", rows, whole, scales, "", bias, domain="com.microsoft"
        )

    def reshape(self, rows: str, *shape: int) -> str:
        return self.step("Reshape", rows, np.array(shape, np.int64))

    def session(self, inputs: Mapping[str, int], outputs: list[str]) -> Any:
        """Each input is a matrix with a row for each token, and this many columns."""
        helper, floats = self._onnx.helper, self._onnx.TensorProto.FLOAT
        graph = helper.make_graph(
            self._nodes,
            "afterlog",
            [helper.make_tensor_value_info(k, floats, ["tokens", n]) for k, n in inputs.items()],
            [helper.make_tensor_value_info(name, floats, None) for name in outputs],
            self._constants,
        )
        operators = [helper.make_opsetid("", 17), helper.make_opsetid("com.microsoft", 1)]
        model = helper.make_model(graph, opset_imports=operators, ir_version=8)
        return open_session(model.SerializeToString())

    def _constant(self, array: NDArray[Any]) -> str:
        name = f"c{len(self._constants)}"
        self._constants.append(self._onnx.numpy_helper.from_array(array, name))
        return name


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
