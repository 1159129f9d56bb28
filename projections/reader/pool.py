"""Loads the learned reader when it is first needed, and runs it off the event loop."""

import asyncio
import logging
import os
import threading
from collections.abc import Callable, Sequence
from functools import cache, partial
from pathlib import Path
from typing import TypeVar

from afterlog.projections.embedding.encoder import (
    VOCABULARY_FILE,
    WEIGHTS_FILE,
    encoder_files,
    shared_encoder,
)
from afterlog.projections.embedding.hub import NO_MODEL, READER_MODEL
from afterlog.projections.embedding.loading import first_line
from afterlog.projections.embedding.vectorizer import Known
from afterlog.projections.reader.dialogue_acts import ACTS, Act, act_of
from afterlog.projections.reader.heads import Heads
from afterlog.projections.reader.marking import Marker
from afterlog.projections.rulebook.rulebook import Rulebook
from afterlog.streams.concurrency import Threads
from afterlog.streams.events.messages import LoggedMessage

T = TypeVar("T")

ACT = "act"
"""The kind of the encoding that holds a turn's act."""
_ACTS = {act.encode(): act for act in ACTS}
_TURNS_PER_JOB = 16

_log = logging.getLogger("afterlog")
_loading = threading.RLock()


class ReaderPool:
    def __init__(self, model: str, may_download: bool, helpers: int | None, known: Known) -> None:
        self._known = known
        self._source = model, may_download
        self.is_wanted = model.lower() != NO_MODEL
        self._is_available: bool | None = None if self.is_wanted else False
        cores = os.cpu_count() or 1
        # Live turns have threads of their own, so that they never queue behind an import.
        self._urgent = Threads("reader", min(cores, 4))
        count = 1 + (min(cores - 1, 2) if helpers is None else helpers)
        self._background = Threads("reader", count, background=True)

    async def is_available(self) -> bool:
        """Whether its files are there, which costs less to learn than to load them."""
        if self._is_available is None:
            self._is_available = bool(await self._urgent.run(lambda: _files(*self._source)))
        return self._is_available

    async def read(
        self, messages: Sequence[LoggedMessage], rulebook: Rulebook, urgent: bool
    ) -> list[str] | None:
        """Each one's marks as JSON, or None if there is no model."""
        if self._is_available is False:
            return None

        def read_some(start: int) -> list[str]:
            marker = load_marker(*self._source)
            some = messages[start : start + _TURNS_PER_JOB]
            return [marker.read(each, rulebook).encode() for each in some] if marker else []

        threads = self._urgent if urgent else self._background
        starts = range(0, len(messages), _TURNS_PER_JOB)
        parts = await asyncio.gather(*(threads.run(partial(read_some, n)) for n in starts))
        if not all(parts):
            self._is_available = False
            return None
        return [reading for part in parts for reading in part]

    async def acts(self, texts: Sequence[str]) -> list[Act] | None:
        """What each of a user's turns does in its conversation, or None if there is no model."""

        def classify() -> list[Act] | None:
            files = _files(*self._source)
            if not (files and load_marker(*self._source)):
                return None
            return [act_of(text, shared_encoder(*files)) for text in texts]

        if self._is_available is False:
            return None
        known = [act for text in texts if (act := _ACTS.get(self._known(ACT, text) or b""))]
        return known if len(known) == len(texts) else await self._urgent.run(classify)

    async def beside(self, work: Callable[[], T], urgent: bool) -> T:
        """For the rules' part of a long reading, which would hold up the event loop too."""
        return await (self._urgent if urgent else self._background).run(work)

    def close(self) -> None:
        self._urgent.close()
        self._background.close()


def load_marker(model: str = READER_MODEL, may_download: bool = True) -> Marker | None:
    """An encoder that cannot be had gives None and a warning, once in the life of the process."""
    with _loading:
        files = _files(model, may_download)
        return files and _marker(*files)


def _files(model: str, may_download: bool) -> tuple[Path, Path] | None:
    with _loading:
        return _find(model, may_download)


@cache
def _find(model: str, may_download: bool) -> tuple[Path, Path] | None:
    try:
        return encoder_files(model, may_download)
    except Exception as error:  # noqa: BLE001 - the libraries' errors share no narrower base.
        _warn(model, error)
        return None


@cache
def _marker(weights: Path, vocabulary: Path) -> Marker | None:
    try:
        return Marker(shared_encoder(weights, vocabulary), Heads())
    except Exception as error:  # noqa: BLE001 - the libraries' errors share no narrower base.
        _warn(str(weights.parent), error)
        return None


def _warn(model: str, error: Exception) -> None:
    _log.warning(
        "The reader's encoder %r could not be loaded (%s), so facts come from the rules alone, "
        "which know English and Chinese. The turns are read once it is there. To fix this, start "
        "with access to huggingface.co and AFTERLOG_READER=%s, or set that to a folder that holds "
        "its %s and %s. To silence it, set AFTERLOG_READER=none.",
        *(model, first_line(error), READER_MODEL, WEIGHTS_FILE, VOCABULARY_FILE),
    )
