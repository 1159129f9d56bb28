"""The public sets' questions, put to the index directly. For fitting, which needs its features."""

import argparse
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path

from afterlog.api.times import to_micros
from afterlog.projections.embedding.built_in import BuiltInEmbedder
from afterlog.projections.embedding.hub import DEFAULT_MODEL
from afterlog.services.ranking import Document, Query, SearchIndex
from afterlog.services.ranking.cues import without_names
from benchmarks.datasets import History, Json, Question
from benchmarks.vector_cache import DEFAULT_FOLDER, remembering_embedder


@dataclass(frozen=True)
class Trial:
    """One question, ready to be asked of its history."""

    messages: list[Json]
    index: SearchIndex
    question: Question
    query: Query


@dataclass(frozen=True)
class Corpus:
    folder: Path
    embedder: BuiltInEmbedder

    def trials(self, history: History, with_vectors: bool = True) -> Iterator[Trial]:
        index = self.index(history.messages, with_vectors)
        users = (message for message in history.messages if message["role"] == "user")
        names = {word for message in users for word in message.get("name", "").split()}
        for question in history.questions:
            query = self.query(without_names(question.text, names), question.now, with_vectors)
            query = replace(query, text=question.text)
            yield Trial(history.messages, index, question, query)

    def query(self, text: str, now: datetime, with_vectors: bool) -> Query:
        vector, scope = (with_vectors and self.embedder.understand(text)) or (None, None)
        return Query(text, vector, now, scope=scope)

    def index(self, messages: list[Json], with_vectors: bool) -> SearchIndex:
        index = SearchIndex()
        index.extend([_document(message) for message in messages])
        texts = [message["content"] for message in messages] if with_vectors else []
        for row, vectors in enumerate(self.embedder.embed_all(texts)):
            index.set_vectors(row, vectors)
        return index


def keyword_ranking(history: History, question: Question) -> list[Json]:
    index = SearchIndex()
    index.extend([_document(message) for message in history.messages])
    best = index.rank(Query(question.text, None, question.now), 300, explain=False)
    return [history.messages[scored.row] for scored in best]


def corpus_from_arguments(description: str) -> Corpus:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("folder", type=Path, help="the folder of the public data sets")
    parser.add_argument("--cache", type=Path, default=DEFAULT_FOLDER, help="where to keep vectors")
    arguments = parser.parse_args()
    return Corpus(arguments.folder, remembering_embedder(DEFAULT_MODEL, arguments.cache))


def _document(message: Json) -> Document:
    at = datetime.fromisoformat(message["at"])
    offset = int(at.utcoffset().total_seconds())
    text, role, session = message["content"], message["role"], message["session"]
    return Document("message", text, role, message.get("name"), session, to_micros(at), offset)
