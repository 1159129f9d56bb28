"""The baseline: textbook BM25 over each message, with English stems and Chinese pairs."""

import math
from collections import Counter, defaultdict

from afterlog.projections.text.terms import Analyser, query_terms
from benchmarks.datasets import Json

_K1, _B = 1.2, 0.75


class Bm25:
    def __init__(self, messages: list[Json]) -> None:
        self._messages = messages
        analyser = Analyser()
        texts = [analyser.terms(f"{one.get('name', '')} {one['content']}") for one in messages]
        average = sum(map(len, texts)) / len(texts)
        self._postings: dict[str, dict[int, float]] = defaultdict(dict)
        for row, terms in enumerate(texts):
            damping = _K1 * (1 - _B + _B * len(terms) / average)
            for term, count in Counter(terms).items():
                self._postings[term][row] = count * (_K1 + 1) / (count + damping)

    def search(self, query: str, limit: int) -> list[Json]:
        scores: Counter[int] = Counter()
        for term in query_terms(query):
            postings = self._postings.get(term, {})
            rarity = math.log((len(self._messages) + 1) / (len(postings) + 0.5))
            for row, strength in postings.items():
                scores[row] += rarity * strength
        return [self._messages[row] for row, _ in scores.most_common(limit)]
