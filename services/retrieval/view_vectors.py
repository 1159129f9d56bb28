"""Gives a view's documents their vectors, whether or not the vector projection has caught up."""

from collections.abc import Sequence

from afterlog.projections.clickhouse.vectors import VectorTable
from afterlog.projections.embedding.vectorizer import decode_vectors, digest_of
from afterlog.services.retrieval.view import View
from afterlog.services.runtime import Runtime

_CHEAPER_THAN_A_QUERY = 4
_MOST_TO_EMBED = 256
"""About half a second's work. A read that lacks more than this embeds only the newest few."""
_NEWEST_FEW = 16


async def fill_vectors(runtime: Runtime, view: View, subject_hashes: Sequence[str]) -> int:
    """Says how many documents are still without. The subjects are those that it joins."""
    catalogue = view.catalogue
    embedder = await runtime.vectorizer.embedder()
    if embedder is None or not catalogue.without_vectors:
        return 0
    if len(catalogue.without_vectors) > _CHEAPER_THAN_A_QUERY:
        table = VectorTable(runtime.stores.clickhouse, embedder.name)
        stored = {d: v for each in subject_hashes for d, v in (await table.by_digest(each)).items()}
        for row in sorted(catalogue.without_vectors):
            if (encoded := stored.get(digest_of(catalogue.rows[row].text))) is not None:
                catalogue.set_vectors(row, decode_vectors(encoded))
    missing = sorted(catalogue.without_vectors)
    rows = missing if len(missing) <= _MOST_TO_EMBED else missing[-_NEWEST_FEW:]
    texts = [catalogue.rows[row].text for row in rows]
    results = await runtime.vectorizer.embed(embedder, texts, urgent=True)
    for row, vectors in zip(rows, results, strict=True):
        catalogue.set_vectors(row, vectors)
    return len(missing) - len(rows)
