"""Keeps the embedder's vectors between runs, since embedding is most of the cost of one."""

import hashlib
import sqlite3
import tempfile
import threading
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from afterlog.projections.embedding.embedder import Embedder, Vectors
from afterlog.projections.embedding.loading import load_embedder

DEFAULT_FOLDER = Path(tempfile.gettempdir()) / "afterlog-bench"


def remembering_embedder(model: str, folder: Path) -> Embedder:
    """The process's one instance of the model, which from now on embeds no text twice.

    Vectors are filed under the embedder's name and their text, so they are the ones it would give.
    """
    embedder = load_embedder(model)
    if embedder is None:
        raise SystemExit(f"The model {model} is needed.")
    embedder.embed_all = _Cache(embedder, folder).embed_all
    return embedder


class _Cache:
    def __init__(self, embedder: Embedder, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self._embed_all = embedder.embed_all
        self._dimensions = len(embedder.embed_query("any words"))
        self._lock = threading.Lock()
        file = folder / f"{embedder.name}.sqlite"
        self._db = sqlite3.connect(file, 60, isolation_level=None, check_same_thread=False)
        self._db.executescript(
            "pragma journal_mode=wal; pragma synchronous=off;"
            "create table if not exists vectors (key blob primary key, value blob)"
        )

    def embed_all(self, texts: Sequence[str]) -> list[Vectors]:
        found = {text: self._read(text) for text in texts}
        new = [text for text, value in found.items() if value is None]
        for text, vectors in zip(new, self._embed_all(new), strict=True):
            found[text] = value = vectors.tobytes()
            with self._lock:
                self._db.execute("insert or ignore into vectors values (?, ?)", (_key(text), value))
        return [np.frombuffer(found[text], np.int8).reshape(-1, self._dimensions) for text in texts]

    def _read(self, text: str) -> bytes | None:
        with self._lock:
            cursor = self._db.execute("select value from vectors where key = ?", (_key(text),))
            return next((value for (value,) in cursor.fetchall()), None)


def _key(text: str) -> bytes:
    return hashlib.sha256(text.encode()).digest()
