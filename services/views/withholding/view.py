"""A view with some classes cut out. Pure.

It depends only on what the view holds, and not on how that grew: a value that is learnt late is
cut from the earlier rows too.
"""

from collections.abc import Sequence
from typing import NamedTuple

from afterlog.projections.rows import Episode, NoteRow, Rows, Source, Statement
from afterlog.services.views.view import View
from afterlog.services.views.withholding import rows
from afterlog.services.views.withholding.classes import Detector, Written, fold
from afterlog.services.views.withholding.finder import Finder, Known
from afterlog.services.views.withholding.rows import SplitDocuments


class Screen(NamedTuple):
    """The classes that one caller may not see."""

    detectors: tuple[Detector, ...]
    digests: tuple[str, ...]
    """Of their definitions."""


class ScreenedView(View):
    def __init__(self, subject_hash: str, screen: Screen, finder: Finder) -> None:
        super().__init__(subject_hash)
        self.screen = screen
        self.withheld: frozenset[str] = frozenset()
        """The classes that it lacks something of."""
        self.finder = finder


class Screening:
    """Keeps a screened view up with its original."""

    def __init__(self, subject_hash: str, screen: Screen, finder: Finder | None = None) -> None:
        self._finder = finder or Finder(screen.detectors)
        self._parts: dict[str, tuple[View, int, Screening]] = {}
        self.view = ScreenedView(subject_hash, screen, self._finder)
        self.hidden: dict[str, str] = {}
        """The class of each row that is left out whole, by its id."""
        self._shown: dict[tuple[object, ...], Source | None] = {}
        self._pairs: list[tuple[Source, Source | None]] = []
        """Each row as it was logged, and as it is shown."""
        self._counts = (0, 0, 0)
        self._turns: dict[str, tuple[Episode, Episode]] = {}
        self._asked: dict[str, Sequence[str]] = {}
        self._open_questions: dict[str, Sequence[str]] = {}
        self._facts: dict[str, list[tuple[Statement, str]]] = {}
        """Those of a class, with that class, by the message that they were read from."""
        self._documents = SplitDocuments(self._finder)

    @property
    def nbytes(self) -> int:
        parts = sum(each.nbytes for _, _, each in self._parts.values())
        return self.view.nbytes + 400 * len(self._pairs) + parts

    def of_part(self, view: View) -> "Screening":
        """A visitor's view or a past one, less the values that the whole history gives away.

        It is kept here, since it knows the customer's words and must go when they are erased.
        """
        kept, learnt = self._parts.get(view.subject_hash), self._finder.learnt
        if kept is None or kept[0] is not view or kept[1] != learnt:
            own = Screening(view.subject_hash, self.view.screen, self._finder.pupil())
            kept = self._parts[view.subject_hash] = view, learnt, own
        kept[2].catch_up(view)
        return kept[2]

    def catch_up(self, original: View) -> ScreenedView:
        counts = len(original.episodes), len(original.statements), len(original.notes)
        if counts != self._counts:
            episodes, statements, notes = self._counts
            new: list[Source] = [*original.episodes[episodes:], *original.statements[statements:]]
            self._take([*new, *original.notes[notes:]])
            self._counts = counts
        self.view.head = original.head
        return self.view

    def said(self, text: str) -> str:
        """Words from outside the view. If a turn said them, they are cut as it was."""
        same = (shown for turn, shown in self._turns.values() if turn.text == text != shown.text)
        return next((shown.text for shown in same), None) or self._finder.reader().screened(text)

    def has(self, row: Source) -> bool:
        return _origin(row) in self._shown

    def shown(self, row: Source) -> Source | None:
        return self._shown[_origin(row)]

    def _class_of(self, row: Source) -> str:
        named = self._finder.class_of(row.attribute) if isinstance(row, Statement) else None
        return named or ", ".join(sorted(self._finder.found))

    def _take(self, new: list[Source]) -> None:
        for row in new:
            self._note_setting(row)
        # A fact may be read long after its message was screened.
        late = {s.message_id for s in new if isinstance(s, Statement)} & self._turns.keys()
        late &= self._facts.keys()
        self._finder.news = Known()
        pairs = [(row, self._screen(row)) for row in new]
        news, earlier = self._finder.news, self._pairs
        if news or late or self._documents:
            earlier = self._again(earlier, news, late)
            pairs = self._again(pairs, news, late)
        if earlier != self._pairs:
            self.view = ScreenedView(self.view.subject_hash, self.view.screen, self._finder)
            added = [*earlier, *pairs]
        else:
            added = pairs
        self._pairs = [*earlier, *pairs]
        for row, shown in added:
            self.hidden.pop(row.id, None)
            if shown is None:
                self.hidden[row.id] = self._class_of(row)
            self._shown[_origin(row)] = shown
        self._show([shown for _, shown in added if shown])

    def _again(
        self, pairs: list[tuple[Source, Source | None]], news: Known, late: set[str]
    ) -> list[tuple[Source, Source | None]]:
        """Episodes come before their statements, whose places in them may have moved."""
        return [
            (row, self._screen(row) if _may_change(row, shown, news, late) else shown)
            for row, shown in pairs
        ]

    def _show(self, shown: list[Source]) -> None:
        self.view.add(
            Rows(
                [row for row in shown if isinstance(row, Episode)],
                [row for row in shown if isinstance(row, Statement)],
                [row for row in shown if isinstance(row, NoteRow)],
            )
        )
        self.view.withheld = frozenset(self._finder.found)

    def _note_setting(self, row: Source) -> None:
        if isinstance(row, NoteRow):
            self._documents.add(row)
        elif isinstance(row, Statement):
            if row.message_id and (name := self._finder.class_of(row.attribute)):
                self._facts.setdefault(row.message_id, []).append((row, name))
        elif row.role == "assistant":
            self._open_questions[row.session] = self._finder.asked_in(row.text)
        elif row.role == "user":
            self._asked[row.id] = self._open_questions.pop(row.session, ())

    def _screen(self, row: Source) -> Source | None:
        if isinstance(row, Statement):
            return rows.screen_statement(row, self._finder, self._turns.get)
        if isinstance(row, NoteRow):
            return rows.screen_note(row, self._finder, self._documents)
        asked, facts = self._asked.get(row.id, ()), self._facts.get(row.id, ())
        shown = rows.screen_episode(row, self._finder, asked, facts)
        self._turns[row.id] = row, shown
        return shown


def _origin(row: Source) -> tuple[object, ...]:
    """The same for a row and for its copy in a customer's joined view."""
    return row.subject, row.offset, row.n, isinstance(row, Statement) and row.id


def _may_change(row: Source, shown: Source | None, news: Known, late: set[str]) -> bool:
    if isinstance(row, Statement):
        return bool(news or late)
    if shown is None or row.id in late:
        return True
    text = f"{row.text} {row.body}" if isinstance(row, Episode) else row.body
    # An escape may hide a value from this quick look.
    return bool(news) and ("\\" in text or any(news.find(fold(Written(text).text))))
