"""Gives a view's documents their vectors, whether or not the vector projection has caught up."""

from collections.abc import Sequence

from afterlog.projections.clickhouse.vectors import VectorTable
from afterlog.projections.embedding.port import Embedder
from afterlog.services.retrieval.catalogue import Catalogue
from afterlog.services.runtime import Runtime

_CHEAPER_THAN_A_QUERY = 4
_MOST_TO_EMBED = 256
"""About half a second's work. A read that lacks more than this embeds only the newest few."""
_NEWEST_FEW = 16


async def load_vectors(
    runtime: Runtime, embedder: Embedder, catalogue: Catalogue, subject_hashes: Sequence[str]
) -> None:
    """Those that are stored. The subjects are those that the catalogue's view joins."""
    if len(catalogue.without_vectors) > _CHEAPER_THAN_A_QUERY:
        table = VectorTable(runtime.stores.clickhouse, embedder.name)
        for subject_hash in subject_hashes:
            catalogue.set_stored_vectors(await table.by_digest(subject_hash))


async def embed_missing(runtime: Runtime, embedder: Embedder, catalogue: Catalogue) -> int:
    """Says how many documents are still without."""
    missing = sorted(catalogue.without_vectors)
    rows = missing if len(missing) <= _MOST_TO_EMBED else missing[-_NEWEST_FEW:]
    if rows:
        texts = [catalogue.rows[row].text for row in rows]
        results = await runtime.vectorizer.embed(embedder, texts, urgent=True)
        for row, vectors in zip(rows, results, strict=True):
            catalogue.set_vectors(row, vectors)
    return len(missing) - len(rows)
