"""The frozen multilingual encoder: a text's tokens, and a vector for each.

It is a published BERT model, built as ONNX graphs with quantised weights. One text runs at a time,
since a quantised model scales its activations over a whole batch.
"""

import hashlib
import inspect
import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import cache, cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from afterlog.projections.embedding import hub
from afterlog.projections.embedding.embedder import recent_passes, unit
from afterlog.projections.embedding.local_models import open_session

Floats = NDArray[np.float32]
Weights = Callable[[str], Floats]

WEIGHTS_FILE, VOCABULARY_FILE = "model.safetensors", "sentencepiece.bpe.model"
FROZEN_LAYERS, ALL_LAYERS = 3, 12
"""The heads read the output of the third."""
WIDTH, ATTENTION_HEADS = 384, 12

_OPENING, _CLOSING, _UNKNOWN = 0, 2, 3
_WORDING_TOKENS = 72
_PEAK = 63
"""Weights have 7 bits. With 8, the sums of two products saturate on AVX2."""

_opening = threading.Lock()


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

    def model(self, inputs: Mapping[str, int], outputs: list[str]) -> bytes:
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
        return bytes(model.SerializeToString())

    def _constant(self, array: NDArray[Any]) -> str:
        name = f"c{len(self._constants)}"
        self._constants.append(self._onnx.numpy_helper.from_array(array, name))
        return name


def built_once(name: str, weights: bytes, build: Callable[[], bytes]) -> Any:
    """A session of the graph that `build` gives, which is kept on disk for the next process.

    Building takes a second, most of it to import onnx. The file is named for `weights`, which is
    anything that tells them from others, and for the source of the code that builds it.
    """
    digest = hashlib.sha256(weights)
    for source in (__file__, inspect.getfile(build)):
        digest.update(Path(source).read_bytes())
    file = hub.derived_folder() / f"{name}-{digest.hexdigest()[:16]}.onnx"
    with suppress(Exception):  # It is missing or damaged. The library's errors share no base.
        return open_session(file)
    model = build()
    with suppress(OSError):  # Where nothing may be written, each process builds its own.
        file.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=file.parent) as scratch:
            (draft := Path(scratch, file.name)).write_bytes(model)
            draft.replace(file)
    return open_session(model)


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
        self._weight: Weights = file.get_tensor
        # Hashing the whole file would cost more than loading it. Any training changes these.
        last = self._weight(f"encoder.layer.{ALL_LAYERS - 1}.output.dense.weight")
        self.fingerprint = hashlib.sha256(self._places.tobytes() + last.tobytes()).digest()
        self._lower = self._layers(range(FROZEN_LAYERS))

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
        ids = (_OPENING, *(token.id for token in tokens), _CLOSING)

        def run() -> Floats:
            if layers == ALL_LAYERS:
                session, rows = self._upper, self.vectors(tokens)
            else:
                words = np.concatenate([self._words[n : n + 1] for n in ids])
                session, rows = self._lower, words + self._places[: len(ids)]
            output: Floats = session.run(None, {"rows": rows})[0]
            return output

        return recent_passes.get((self.fingerprint, layers, ids), run)

    def wording(self, text: str) -> Floats:
        """Features of how a short text, or the end of a long one, is put, and then a constant.

        They are pooled from the layers that the heads read, which still show grammar. The extremes
        show whether any one word is of a kind.
        """
        rows = self.vectors(self.tokens(text[-8 * _WORDING_TOKENS :])[-_WORDING_TOKENS:])
        extremes = np.concatenate([rows.max(axis=0), rows.min(axis=0)]) / 16
        return np.concatenate([unit(rows.mean(axis=0)), extremes, [1]], dtype=np.float32)

    def count(self, text: str) -> int:
        """Of its tokens."""
        return len(self._pieces.encode(text))

    @cached_property
    def _upper(self) -> Any:
        return self._layers(range(FROZEN_LAYERS, ALL_LAYERS))

    def _layers(self, numbers: range) -> Any:
        def build() -> bytes:
            graph, rows = Graph(), "rows"
            if not numbers.start:
                rows = _normalised(graph, rows, self._weight, "embeddings")
            for number in numbers:
                rows = transformed(graph, rows, self._weight, f"encoder.layer.{number}")
            return graph.model({"rows": WIDTH}, [rows])

        return built_once(f"layers-to-{numbers.stop}", self.fingerprint, build)


def encoder_files(model: str, may_download: bool = True) -> tuple[Path, Path]:
    """Its weights and its vocabulary, from a folder or the hub."""
    names = WEIGHTS_FILE, VOCABULARY_FILE
    if folder := hub.local_folder(model):
        weights, vocabulary = ((folder / name).resolve(strict=True) for name in names)
        return weights, vocabulary
    if may_download or all(hub.cached(model, name) for name in names):
        return hub.fetch(model, WEIGHTS_FILE), hub.fetch(model, VOCABULARY_FILE)
    raise FileNotFoundError("it is not in the cache, and the embedder is not from the hub")


def shared_encoder(weights: Path, vocabulary: Path) -> Encoder:
    """The process's one instance, which the reader and search both use."""
    with _opening:
        return _encoder(weights, vocabulary)


_encoder = cache(Encoder)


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
