"""Holidays, each as a term that finds its days in a year."""

from collections.abc import Callable
from datetime import date, timedelta

from afterlog.projections.extraction.times.model import Interval
from afterlog.projections.extraction.times.periods import run_of
from afterlog.projections.extraction.times.terms.term import Level, Term

# Month and day of the lunar festivals, a decade a line. They follow from astronomy, not a formula.
_LUNAR_YEARS = range(2000, 2050)
_NEW_YEAR = """
    0205 0124 0212 0201 0122 0209 0129 0218 0207 0126
    0214 0203 0123 0210 0131 0219 0208 0128 0216 0205
    0125 0212 0201 0122 0210 0129 0217 0206 0126 0213
    0203 0123 0211 0131 0219 0208 0128 0215 0204 0124
    0212 0201 0122 0210 0130 0217 0206 0126 0214 0202
"""
_DRAGON_BOAT = """
    0606 0625 0615 0604 0622 0611 0531 0619 0608 0528
    0616 0606 0623 0612 0602 0620 0609 0530 0618 0607
    0625 0614 0603 0622 0610 0531 0619 0609 0528 0616
    0605 0624 0612 0601 0620 0610 0530 0618 0607 0527
    0614 0603 0622 0611 0531 0619 0608 0529 0615 0604
"""
_MID_AUTUMN = """
    0912 1001 0921 0911 0928 0918 1006 0925 0914 1003
    0922 0912 0930 0919 0908 0927 0915 1004 0924 0913
    1001 0921 0910 0929 0917 1006 0925 0915 1003 0922
    0912 1001 0919 0908 0927 0916 1004 0924 0913 1002
    0920 0910 0928 0917 1005 0925 0915 1004 0922 0911
"""


def _holiday(find: Callable[[int], date], after: int = 0, days: int = 1) -> Term:
    def locate(year: Interval) -> Interval:
        first = find(year.start.year) + timedelta(days=after)
        return run_of(year.start.replace(first.year, first.month, first.day), "day", days)

    return Term(Level.DAY, locate, (Level.YEAR,), "year")


def on(month: int, day: int, days: int = 1) -> Term:
    return _holiday(lambda year: date(year, month, day), days=days)


def on_weekday(month: int, earliest: int, weekday: int, after: int = 0) -> Term:
    """The first such weekday from a day of the month: the fourth Thursday is from the 22nd."""

    def find(year: int) -> date:
        first = date(year, month, earliest)
        return first + timedelta(days=(weekday - first.weekday()) % 7)

    return _holiday(find, after)


def _lunar(table: str, after: int = 0, days: int = 1) -> Term:
    entries = table.split()

    def find(year: int) -> date:
        month, day = divmod(int(entries[_LUNAR_YEARS.index(year)]), 100)
        return date(year, month, day)

    return _holiday(find, after, days)


def lunar_new_year(after: int = 0, days: int = 1) -> Term:
    return _lunar(_NEW_YEAR, after, days)


def easter(after: int = 0) -> Term:
    return _holiday(_easter_sunday, after)


def _easter_sunday(year: int) -> date:
    """Gauss's rule, with the constants for 1900 to 2099."""
    moon = (19 * (year % 19) + 24) % 30
    sunday = (2 * (year % 4) + 4 * (year % 7) + 6 * moon + 5) % 7
    too_late = sunday == 6 and (moon == 29 or (moon == 28 and year % 19 > 10))
    return date(year, 3, 22) + timedelta(days=moon + sunday - 7 * too_late)


def _qingming(year: int) -> date:
    """The solar term drifts by a quarter of a day a year, and leap years set it back."""
    count = _LUNAR_YEARS.index(year)
    return date(year, 4, int(count * 0.2422 + 4.81) - count // 4)


DRAGON_BOAT = _lunar(_DRAGON_BOAT)
MID_AUTUMN = _lunar(_MID_AUTUMN)
QINGMING = _holiday(_qingming)
THANKSGIVING = on_weekday(11, 22, 3)
MOTHERS_DAY = on_weekday(5, 8, 6)
FATHERS_DAY = on_weekday(6, 15, 6)
