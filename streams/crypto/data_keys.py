"""A data key, from which one item's key can be cut while all the others stay.

Each item, such as a message, has a key of its own: a leaf of a hash tree, at a place that follows
from the item's id. The tree starts as its root alone. To cut a leaf, the nodes above it are
replaced by their other children, which give every leaf but that one. This is a puncturable
pseudorandom function, after Goldreich, Goldwasser and Micali. Nobody has to know which items there
are, so no writer has to stop, and what a slow one derives from a forgotten item is unreadable too.

All of this is part of the stored format:

    body key (32 bytes) | how many leaves are cut (4) | their labels (7 each) | nodes (16 each)

A key that release 0.1 made is the body key alone. It seals all its items alike.
"""

import os
from collections.abc import Collection, Iterable
from functools import lru_cache
from hashlib import blake2b
from typing import NamedTuple

from afterlog.streams.crypto.ciphers import KEY_BYTES

KEY_PREFIX = "k"
"""Of a key's id. Those that release 0.1 made have none, and a fleet keeps them apart."""
_LABEL_BYTES = 7
"""Two items of one key with the same label would be cut together."""
_NODE_BYTES = 16
"""So that one hash gives a node's four children."""
_BITS = 8 * _LABEL_BYTES
_SHIFTS = range(_BITS, -1, -2)
_CHILDREN = [slice(n * _NODE_BYTES, (n + 1) * _NODE_BYTES) for n in range(4)]
_ROOT = 1
"""A node's path is a 1, and then two bits for each step down."""


def label_of(item: str) -> int:
    """The place of an item's leaf."""
    return int.from_bytes(blake2b(item.encode()).digest()[:_LABEL_BYTES])


class KeyTree:
    """It never changes."""

    def __init__(self, cut: frozenset[int], nodes: dict[int, bytes]) -> None:
        self.cut = cut
        self._nodes = nodes

    @classmethod
    def decode(cls, data: bytes) -> "KeyTree":
        end = 4 + int.from_bytes(data[:4]) * _LABEL_BYTES
        cut = frozenset(map(int.from_bytes, _runs(data[4:end], _LABEL_BYTES)))
        return cls(cut, dict(zip(_paths_around(cut), _runs(data[end:], _NODE_BYTES), strict=True)))

    def encode(self) -> bytes:
        labels = (label.to_bytes(_LABEL_BYTES) for label in sorted(self.cut))
        return b"".join([len(self.cut).to_bytes(4), *labels, *self._nodes.values()])

    def leaf(self, item: str) -> bytes | None:
        """None if it has been cut."""
        return self._node(_ROOT << _BITS | label_of(item))

    def without(self, labels: Collection[int]) -> "KeyTree":
        cut = self.cut.union(labels)
        if cut == self.cut:
            return self
        return KeyTree(cut, {path: self._node(path) or b"" for path in _paths_around(cut)})

    def _node(self, path: int) -> bytes | None:
        for above in range(path.bit_length() - 1, -1, -2):
            if node := self._nodes.get(path >> above):
                for shift in range(above - 2, -1, -2):
                    node = blake2b(node).digest()[_CHILDREN[path >> shift & 3]]
                return node
        return None


recent_leaf = lru_cache(20_000)(KeyTree.leaf)
"""A record is opened just after it is sealed, and one read after another quotes its items."""


class DataKey(NamedTuple):
    id: str
    material: bytes
    """The body key."""
    tree: KeyTree | None = None

    @classmethod
    def generate(cls, key_id: str) -> "DataKey":
        return cls(key_id, os.urandom(KEY_BYTES), KeyTree(frozenset(), {_ROOT: os.urandom(16)}))

    @classmethod
    def decode(cls, key_id: str, data: bytes) -> "DataKey":
        tree = KeyTree.decode(data[KEY_BYTES:]) if data[KEY_BYTES:] else None
        return cls(key_id, data[:KEY_BYTES], tree)

    def encode(self) -> bytes:
        return self.material + (self.tree.encode() if self.tree else b"")

    @property
    def cut(self) -> frozenset[int]:
        return self.tree.cut if self.tree else frozenset()

    def without(self, labels: Collection[int]) -> "DataKey":
        return self._replace(tree=self.tree.without(labels)) if self.tree else self


def dialogue_item(cuts: int) -> str:
    """The fold's state is made of any of a session's turns, so every cut takes it too.

    `cuts` is how many erasures have cut the key so far.
    """
    return f"al_dialogue {cuts}"


def _paths_around(cut: Iterable[int]) -> list[int]:
    """Of the fewest nodes that give all the other leaves, in order."""
    gone = {(_ROOT << _BITS | label) >> shift for label in cut for shift in _SHIFTS}
    children = {path << 2 | step for path in gone if not path >> _BITS for step in range(4)}
    return sorted((children | {_ROOT}) - gone)


def _runs(data: bytes, size: int) -> list[bytes]:
    return [data[start : start + size] for start in range(0, len(data), size)]
