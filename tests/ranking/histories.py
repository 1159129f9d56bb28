"""Small histories to rank."""

from datetime import UTC, datetime

from afterlog.services.ranking import Document, Query, SearchIndex

NOW = datetime(2026, 3, 18, tzinfo=UTC)
DAY = 86_400_000_000
TODAY = int(NOW.timestamp()) * 1_000_000


def turn(text, role="user", *, session="s1", name=None, days_ago=1, importance=5):
    return Document("message", text, role, name, session, TODAY - days_ago * DAY, 0, importance)


def fact(text, **fields):
    return Document("fact", text, "", None, "", TODAY - DAY, **fields)


def chat(*texts, session="s1"):
    """The user and the assistant take turns."""
    roles = ("user", "assistant")
    return [turn(text, roles[place % 2], session=session) for place, text in enumerate(texts)]


def apart(*texts):
    return [turn(text, session=f"apart-{place}") for place, text in enumerate(texts)]


def search(documents, text, embedder=None, *, limit=100, allowed=None, **options):
    index = SearchIndex()
    index.extend(documents)
    for row, document in enumerate(documents if embedder else []):
        index.set_vectors(row, embedder.embed(document.text))
    vector = embedder.embed_query(text) if embedder else None
    return index.rank(Query(text, vector, NOW, **options), limit, allowed)


def rows(hits):
    return [hit.row for hit in hits]
