"""A trace as an SVG timeline. ElementTree does the escaping, so names stay text."""

from __future__ import annotations

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from doca_py._trace.spans import Span, Trace, rows

MAX_ROWS = 24
"""The most rows drawn for each group. A note counts the rest."""

_WIDTH, _LEFT, _RIGHT, _TOP = 960, 190, 24, 62
_ROW, _BAR, _HEADING = 22, 16, 26
_CHAR_WIDTH = 6.3
"""The approximate width of a character, in pixels."""
_THINNEST = 1.0
_INK, _MUTED, _RULE = "#1f2328", "#59636e", "#e1e5ea"

_COLOURS = {
    "copy": "#8cc3ec",
    "kernel": "#f6b866",
    "callback": "#86d3b0",
    "wait": "#e6e9ed",
    "record": "#3d444d",
    "host call": "#b5a3dd",
    "failed": "#f08a84",
}


class _Bar(NamedTuple):
    """A span, or several that are too small to tell apart."""

    left: float
    right: float
    kind: str
    span: Span
    merged: int = 1


def draw(trace: Trace, start: float | None = None, end: float | None = None) -> str:
    """The picture of a trace, or of the part between two times in microseconds."""
    if start is None:
        start = min((span.start for span in trace.spans), default=0.0)
    if end is None:
        end = max((span.end for span in trace.spans), default=start)
    spans = [span for span in trace.spans if span.end >= start and span.start <= end]
    picture = _Picture(start, max(end, start + 1.0))
    for group, members in groupby(rows(spans).items(), key=lambda item: item[0][0]):
        picture.add_group(group, [(track, row) for (_, track), row in members])
    if not spans:
        picture.add_note("Nothing was recorded in this time.")
    if trace.dropped:
        picture.add_note(f"The trace was full, and lacks its last {trace.dropped:,} spans.")
    clock = "modelled time, not a measurement" if trace.modelled else "wall-clock time"
    return picture.finish(f"{_shorten(trace.backend, 12)} backend: {clock}")


class _Picture:
    def __init__(self, start: float, end: float) -> None:
        self._start, self._length = start, max(end - start, 1.0)
        self._root = Element("svg", xmlns="http://www.w3.org/2000/svg")
        self._back = ElementTree.SubElement(self._root, "g")
        self._front = ElementTree.SubElement(self._root, "g")
        self._y = _TOP - 6
        self._kinds: set[str] = set()

    def add_group(self, group: str, tracks: list[tuple[str, list[Span]]]) -> None:
        _add(self._front, "line", x1=12, x2=_WIDTH - _RIGHT, y1=self._y, y2=self._y, stroke=_RULE)
        self._text(12, self._y + 17, _shorten(group, 22), font_weight="bold")
        self._y += _HEADING - 4
        for track, spans in _selection(tracks):
            self._text(22, self._y + 12, _shorten(track, 26), fill=_MUTED)
            for bar in sorted(self._bars(spans), key=_z_order):
                self._add_bar(bar)
            self._y += _ROW
        if len(tracks) > MAX_ROWS:
            self.add_note(f"and {len(tracks) - MAX_ROWS:,} more rows")
        self._y += 2

    def add_note(self, note: str) -> None:
        self._text(22, self._y + 12, note, fill=_MUTED, font_style="italic")
        self._y += _ROW

    def finish(self, title: str) -> str:
        height = self._y + 8
        _add(self._back, "rect", width=_WIDTH, height=height, fill="#ffffff")
        self._text(12, 22, title, font_weight="bold")
        self._add_legend()
        self._add_axis()
        size = {"width": str(_WIDTH), "height": str(height), "viewBox": f"0 0 {_WIDTH} {height}"}
        font = {"font-family": "Helvetica, Arial, sans-serif", "font-size": "11", "fill": _INK}
        self._root.attrib.update(size | font)
        ElementTree.indent(self._root, "")
        return ElementTree.tostring(self._root, "unicode") + "\n"

    def _x(self, time: float) -> float:
        share = min(max((time - self._start) / self._length, 0), 1)
        return _LEFT + share * (_WIDTH - _LEFT - _RIGHT)

    def _text(self, x: float, y: float, text: str, **style: object) -> None:
        _add(self._front, "text", x=x, y=y, **style).text = text

    def _bars(self, spans: list[Span]) -> Iterator[_Bar]:
        """Neighbouring spans under a pixel wide are merged, which bounds the file's size."""
        thin: dict[str, _Bar] = {}
        for span in spans:
            left, right, kind = self._x(span.start), self._x(span.end), _kind(span)
            last = thin.get(kind)
            if right - left > _THINNEST:
                yield _Bar(left, right, kind, span)
            elif last is not None and left <= last.right:
                thin[kind] = last._replace(right=left + _THINNEST, merged=last.merged + 1)
            else:
                if last is not None:
                    yield last
                thin[kind] = _Bar(left, left + _THINNEST, kind, span)
        yield from thin.values()

    def _add_bar(self, bar: _Bar) -> None:
        self._kinds.add(bar.kind)
        width, span = bar.right - bar.left, bar.span
        # A gap shows where one bar ends and the next begins.
        drawn = width - 0.8 if width > 3 and bar.merged == 1 else width
        box = _add(
            self._front, "rect", x=bar.left, y=self._y, width=drawn, height=_BAR,
            fill=_COLOURS[bar.kind],
        )  # fmt: skip
        about = _duration(span.end - span.start) if bar.merged == 1 else f"{bar.merged:,} spans"
        _add(box, "title").text = f"{_shorten(span.name, 200)} ({about})"
        room = int((width - 6) / _CHAR_WIDTH)
        if bar.merged == 1 and room >= 4:
            self._text(bar.left + 3, self._y + 12, _label(span.name, room))

    def _add_legend(self) -> None:
        x: float = _WIDTH - _RIGHT + 14
        for kind in reversed([kind for kind in _COLOURS if kind in self._kinds]):
            x -= len(kind) * _CHAR_WIDTH + 28
            width = 2 if kind == "record" else 11
            _add(self._front, "rect", x=x + 11 - width, y=12, width=width, height=11,
                 fill=_COLOURS[kind])  # fmt: skip
            self._text(x + 15, 22, kind, fill=_MUTED)

    def _add_axis(self) -> None:
        decade = 10 ** math.floor(math.log10(self._length / 10))
        step = next(decade * n for n in (1, 2, 5, 10, 20) if self._length / (decade * n) <= 10)
        unit, name = _unit(step * 10)
        first = math.ceil(self._start / step)
        for tick in range(first, first + 11):
            if tick * step <= self._start + self._length:
                x = self._x(tick * step)
                _add(self._back, "line", x1=x, x2=x, y1=_TOP - 10, y2=self._y, stroke=_RULE)
                label = f"{tick * step / unit:.10g} {name}"
                self._text(x, _TOP - 15, label, fill=_MUTED, text_anchor="middle")


def _selection(tracks: list[tuple[str, list[Span]]]) -> list[tuple[str, list[Span]]]:
    """The rows to show, taken in turn from each kind of track, such as "EU 1" to "EU 64"."""
    counts: Counter[str] = Counter()
    ranks = []
    for index, (track, _) in enumerate(tracks):
        kind = re.sub(r"\d+", "", track)
        counts[kind] += 1
        ranks.append((counts[kind], index))
    return [tracks[index] for index in sorted(index for _, index in sorted(ranks)[:MAX_ROWS])]


def _add(parent: Element, tag: str, **attributes: object) -> Element:
    element = ElementTree.SubElement(parent, tag)
    for name, value in attributes.items():
        text = f"{round(value, 1):g}" if isinstance(value, float) else str(value)
        element.set(name.replace("_", "-"), text)
    return element


def _z_order(bar: _Bar) -> tuple[bool, float]:
    """Records and thin bars go on top, where they can be seen."""
    return bar.kind == "record", bar.left - bar.right


def _kind(span: Span) -> str:
    kind = span.details.get("kind")
    if "error" in span.details:
        return "failed"
    if kind == "call":
        return "host call"
    if isinstance(kind, str) and kind in _COLOURS:
        return kind
    return "copy" if "bytes" in span.details else "kernel"


def _unit(microseconds: float) -> tuple[float, str]:
    if microseconds >= 1e6:
        return 1e6, "s"
    return (1e3, "ms") if microseconds >= 1e3 else (1, "µs")


def _duration(microseconds: float) -> str:
    unit, name = _unit(microseconds)
    return f"{microseconds / unit:.4g} {name}"


def _label(name: str, room: int) -> str:
    """A name that does not fit loses whole words first."""
    return _shorten(name if _width(name) <= room else name.partition(" ")[0], room)


def _width(text: str) -> int:
    return sum(1 + (unicodedata.east_asian_width(letter) in "WF") for letter in text)


def _shorten(text: str, room: int) -> str:
    """XML has no way to write control characters, so they are replaced too."""
    text = "".join(letter if letter.isprintable() else "\ufffd" for letter in text[: room + 1])
    if _width(text) <= room:
        return text
    while _width(text) >= room:
        text = text[:-1]
    return text + "…"
