"""The stores and shared parts that every service works with, whichever back end they are."""

import asyncio
import copy
import math
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from weakref import WeakValueDictionary

from cachetools import LRUCache

from afterlog.api.times import Clock
from afterlog.errors import AfterlogError
from afterlog.projections.backlog import Backlog
from afterlog.projections.embedding.embedder import recent_passes
from afterlog.projections.embedding.hub import NO_MODEL, EmbeddingModel
from afterlog.projections.embedding.loading import load_embedder
from afterlog.projections.embedding.reranker import Reranker
from afterlog.projections.embedding.vectorizer import Vectorizer
from afterlog.projections.fold.fold import Fold
from afterlog.projections.projector import Generation
from afterlog.projections.reader.pool import ReaderPool
from afterlog.projections.rulebook.rulebook import Rulebook, Rulebooks
from afterlog.projections.rulebook.teaching import Teaching
from afterlog.projections.stores.clickhouse.client import ClickHouse
from afterlog.projections.stores.clickhouse.schema import Schema
from afterlog.projections.stores.clickhouse.tables import Tables
from afterlog.projections.stores.erasure_archive import ErasureTable
from afterlog.projections.stores.shared_encodings import SharedEncodings
from afterlog.projections.stores.shared_sets import SharedSets
from afterlog.projections.stores.working_memory.port import FlushRequests, WorkingMemory
from afterlog.services.core.settings import Settings
from afterlog.streams.concurrency import RightOfWay, Signal
from afterlog.streams.control.events import GenerationStarted
from afterlog.streams.control.log import ControlLog
from afterlog.streams.crypto.ciphers import Signer
from afterlog.streams.crypto.master_key import MasterKey
from afterlog.streams.events.governance import Erased
from afterlog.streams.journal import Journal
from afterlog.streams.keyring import Keyring
from afterlog.streams.log.port import KeyStore, Log

ASKING_SECONDS = 1.0
"""How often a call that waits for ClickHouse asks for a flush."""
_CACHED_IDS = 200_000
"""Of about a hundred bytes each."""
_IDS_A_SUBJECT = 8


@dataclass(frozen=True, slots=True)
class Stores:
    mode: str
    location: str
    master_key: MasterKey
    events: Log
    control: Log
    erasures: Log
    keys: KeyStore
    clickhouse: ClickHouse
    working: Callable[[str, int], WorkingMemory]
    """Gives the working memory for a store's id and a generation's number."""
    patience: float = math.inf
    """How many seconds a call waits for projections that are behind."""
    scrub_working: Callable[[], Awaitable[None]] | None = None
    """If working memory may have files, takes out of them what it has let go."""
    flush_requests: FlushRequests | None = None
    """If other processes fold the log."""
    shared_sets: SharedSets | None = None
    """If there are other servers."""
    lease_seconds: float = 0
    """How long a writer trusts its copy of the control log, and so an erasure has to wait."""


@dataclass(slots=True)
class WrittenIds:
    id_hashes: set[str]
    seq: int
    """The subject's records up to this one are all in."""


class Runtime:
    def __init__(
        self, settings: Settings, stores: Stores, control: ControlLog, clock: Clock
    ) -> None:
        self.settings = settings
        self.stores = stores
        self.control = control
        self.clock = clock
        keyring = Keyring(stores.keys, stores.master_key, control)
        self.journal = Journal(stores.events, keyring, control, clock)
        self.backlog = Backlog(self.journal)
        self.right_of_way = RightOfWay()
        self.may_start_helpers = False
        """Whether the program is Afterlog's own, and so can start processes for bulk work."""
        self.lagging: set[int] = set()
        """The partitions whose last read here was stale."""
        self.schema = Schema(stores.clickhouse, control.created.id)
        self.signer = Signer(control.secret)
        self.encodings = SharedEncodings(stores.shared_sets, control.secret)
        self.reader = ReaderPool(
            settings.reader,
            settings.may_download_reader,
            settings.rule_processes,
            self.encodings.known,
        )
        self.reranker = Reranker(settings.reranker) if settings.reranker else None
        self.faults: dict[str, AfterlogError] = {}
        """Why a background job of this process is not running, by the job's name."""
        self.progressed = Signal()
        """A projector in this process has moved on."""
        self.syncing = 0
        """How many calls are waiting for a flush. Projectors in this process then do not dawdle."""
        self.asked_at = -math.inf
        """When a flush was last asked for, here or, in a worker, by any process."""
        self.folded_at = -math.inf
        self.importing = 0
        """How many batches of imports are being written."""
        self.imported_at = -math.inf
        """When this process last took in a batch of an import, by the monotonic clock."""
        self.teachings: dict[tuple[str, str], Teaching] = {}
        """Each tenant's examples, applied and as a draft, as views/teaching.py has loaded them."""
        self.written_ids: LRUCache[str, WrittenIds] = LRUCache(
            _CACHED_IDS, lambda each: min(len(each.id_hashes) + _IDS_A_SUBJECT, _CACHED_IDS)
        )
        """By subject, as far as idempotency.py has looked."""
        self.erasing: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()
        """For a subject's erasures to take turns, and a tenant's runs of retention."""
        self._pinned: int | None = None
        self._generations: dict[int, Generation] = {}
        self._vectorizers: dict[EmbeddingModel, Vectorizer] = {}
        control.erasures.listeners.append(self._let_go)

    @classmethod
    async def open(
        cls, settings: Settings, stores: Stores, clock: Clock | None = None
    ) -> "Runtime":
        clock = clock or Clock()
        partitions = stores.events.partitions
        control = await ControlLog.open(stores.control, stores.master_key, partitions, clock)
        control.lease_seconds = stores.lease_seconds
        await control.open_erasures(
            stores.erasures, ErasureTable(stores.clickhouse.shards[0]), clock
        )
        if not control.state.generations:
            rules = settings.generation_rules()
            await control.append(GenerationStarted(at=clock.now(), number=1, rules=rules))
        return cls(settings, stores, control, clock)

    @property
    def live(self) -> Generation:
        return self.generation(self._pinned or self.control.state.live.number)

    @property
    def is_asked(self) -> bool:
        """Whether some call still waits for the projections. It would have asked again."""
        return time.monotonic() < self.asked_at + 1.5 * ASKING_SECONDS

    def pinned_to(self, generation: int) -> "Runtime":
        """The same stores, as they would be were that generation live."""
        pinned = copy.copy(self)
        pinned._pinned = generation
        return pinned

    def generation(self, number: int) -> Generation:
        if number not in self._generations:
            self._generations[number] = Generation(
                number,
                Fold(self.control.state.generations[number].rules),
                self.schema,
                Tables(self.stores.clickhouse, number),
                self.stores.working(self.control.created.id, number),
            )
        return self._generations[number]

    @property
    def vectorizer(self) -> Vectorizer:
        return self.vectorizer_of(self.live.number)

    def vectorizer_of(self, generation: int) -> Vectorizer:
        """With the model that the generation was built for, unless this process is to use none."""
        model = self.settings.embedding_model
        pinned = self.control.state.generations[generation].embedder
        if pinned and model.name.lower() != NO_MODEL:
            model = EmbeddingModel.model_validate(pinned)
        if model not in self._vectorizers:
            key, reader = self.settings.embedder_api_key, self.settings.reader
            self._vectorizers[model] = Vectorizer(
                lambda: load_embedder(model, key, reader),
                model.name.lower() != NO_MODEL,
                not model.url,
                self.encodings.known,
            )
        return self._vectorizers[model]

    def close(self) -> None:
        self.backlog.close()
        self.encodings.close()
        self.reader.close()
        for vectorizer in self._vectorizers.values():
            vectorizer.close()
        if self.reranker:
            self.reranker.close()

    async def ends(self) -> list[int]:
        return await self.stores.events.ends()

    def _let_go(self, erased: Erased) -> None:
        for vectorizer in self._vectorizers.values():
            vectorizer.forget_recent()
        recent_passes.forget()
        self.encodings.forget()
        for place, teaching in list(self.teachings.items()):
            if any(each.row.subject_hash == erased.subject_hash for each in teaching.examples):
                del self.teachings[place]


def rulebooks_of(runtime: Runtime, generation: int) -> Rulebooks:
    return runtime.generation(generation).fold.rulebooks


def rulebook_of(runtime: Runtime, generation: int, tenant: str) -> Rulebook:
    return rulebooks_of(runtime, generation)[tenant]
