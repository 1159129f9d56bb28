"""Bars for each system, as SVG. Every axis is linear and starts at zero."""

from collections.abc import Iterator
from html import escape

from benchmarks.speed.results import Standing

_PANELS = {
    "recall": ("LoCoMo recall@10", "higher is better"),
    "p50_ms": ("Warm search, p50, ms", "lower is better"),
    "chat_rate": ("Messages a second", "with vectors; higher is better"),
}
_NAMES, _PANEL, _BAR, _TOP, _LINE = 180, 220, 155, 56, 30
_OURS, _THEIRS, _INK, _FAINT = "#0b6bcb", "#a3adb8", "#1f2328", "#59636e"


def figure(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:#.3g}"


def chart(standings: list[Standing]) -> str:
    """Afterlog comes first."""
    width, foot = _NAMES + _PANEL * len(_PANELS), _TOP + _LINE * len(standings) + 14
    note = "No LLM, and the same embedding model for all. Afterlog's search includes its receipt."
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {foot + 14}" width="{width}"'
        ' font-family="Helvetica, Arial, sans-serif" font-size="13">',
        "<title>Recall, search time and import rate of each system</title>",
        '<rect width="100%" height="100%" rx="6" fill="white"/>',
        *(_text(16, _TOP + _LINE * n + 14, one.name) for n, one in enumerate(standings)),
        *(part for n, name in enumerate(_PANELS) for part in _panel(standings, name, n)),
        _text(16, foot, note, _FAINT),
        "</svg>\n",
    ]
    return "\n".join(parts)


def _panel(standings: list[Standing], name: str, place: int) -> Iterator[str]:
    left, (title, hint) = _NAMES + _PANEL * place, _PANELS[name]
    values = [getattr(one, name) for one in standings]
    yield _text(left, 24, title, weight="bold")
    yield _text(left, 42, hint, _FAINT)
    for n, value in enumerate(values):
        top, length = _TOP + _LINE * n, round(_BAR * value / (max(values) or 1))
        colour = _THEIRS if n else _OURS
        yield f'<rect x="{left}" y="{top}" width="{length}" height="19" fill="{colour}"/>'
        yield _text(left + length + 6, top + 14, figure(value))


def _text(x: int, y: int, words: str, colour: str = _INK, weight: str = "normal") -> str:
    return f'<text x="{x}" y="{y}" fill="{colour}" font-weight="{weight}">{escape(words)}</text>'
