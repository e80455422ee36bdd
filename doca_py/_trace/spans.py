"""A trace as a list of intervals, and as a file in Chrome's trace event format."""

from __future__ import annotations

import heapq
import json
import math
import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple, TextIO

from doca_py._errors import ArgumentValueError

VERSION = 1
GROUPS = ("host", "streams", "device")
MAX_FILE_BYTES = 2**29
_MAX_MICROSECONDS = 1e18


class Span(NamedTuple):
    """Times are in microseconds."""

    group: str
    track: str
    name: str
    start: float
    end: float
    details: Mapping[str, object]


class Trace(NamedTuple):
    spans: list[Span]
    backend: str
    modelled: bool
    dropped: int = 0


Row = tuple[str, str]
"""A group and a track."""


def rows(spans: Iterable[Span]) -> dict[Row, list[Span]]:
    """The spans by row, in the order shown. Those that overlap on a track go to further rows."""
    tracks: dict[Row, list[Span]] = defaultdict(list)
    for span in spans:
        tracks[span.group, span.track].append(span)
    result: dict[Row, list[Span]] = {}
    for group, track in sorted(tracks, key=_row_order):
        for number, layer in enumerate(_layers(tracks[group, track]), 1):
            name = track if number == 1 else f"{track} #{number}"
            result.setdefault((group, name), []).extend(layer)
    return result


def write(trace: Trace, file: TextIO) -> None:
    about = {
        "backend": trace.backend,
        "clock": "modelled" if trace.modelled else "wall",
        "dropped": trace.dropped,
    }
    file.write(f'{{"version": {VERSION}, "otherData": {json.dumps(about)}, "traceEvents": [')
    for index, event in enumerate(_events(trace)):
        file.write(("," if index else "") + "\n" + json.dumps(event, default=str))
    file.write("\n]}\n")


def read(path: str) -> Trace:
    """Load a file that `write` made."""
    try:
        if os.path.getsize(path) > MAX_FILE_BYTES:
            raise ArgumentValueError(f"{path} is larger than a trace may be (512 MiB)")
        with open(path, "rb") as file:
            content = file.read()
    except OSError as error:
        raise ArgumentValueError(f"cannot read {path}: {error.strerror}") from None
    try:
        return _parse(json.loads(content))
    except json.JSONDecodeError as error:
        problem = f"its JSON is damaged or cut short ({error})" if content else "it is empty"
    except UnicodeDecodeError:
        problem = "it is not text in UTF-8, UTF-16 or UTF-32; if it is compressed, unpack it"
    except KeyError as error:
        problem = f"{error} is missing"
    except (ValueError, TypeError, AttributeError, OverflowError, RecursionError) as error:
        problem = str(error)
    raise ArgumentValueError(f"{path} is not a trace from device.trace(): {problem}")


def _row_order(row: Row) -> tuple[object, ...]:
    group, track = row
    return GROUPS.index(group), re.sub(r"\d+", lambda digits: digits[0].zfill(8), track)


def _layers(spans: list[Span]) -> list[list[Span]]:
    layers: list[list[Span]] = []
    busy: list[tuple[float, int]] = []
    free: list[int] = []
    for span in sorted(spans, key=lambda span: (span.start, span.end)):
        # Less than a nanosecond is rounding, not an overlap.
        while busy and busy[0][0] <= span.start + 1e-3:
            heapq.heappush(free, heapq.heappop(busy)[1])
        if not free:
            free.append(len(layers))
            layers.append([])
        index = heapq.heappop(free)
        layers[index].append(span)
        heapq.heappush(busy, (span.end, index))
    return layers


def _events(trace: Trace) -> Iterator[dict[str, object]]:
    pids: dict[str, int] = {}
    for tid, ((group, track), spans) in enumerate(rows(trace.spans).items(), 1):
        if group not in pids:
            pids[group] = len(pids) + 1
            yield _label("process_name", pids[group], 0, group)
            if trace.modelled:
                labels = {"labels": "modelled time"}
                yield {"ph": "M", "name": "process_labels", "pid": pids[group], "args": labels}
        yield _label("thread_name", pids[group], tid, track)
        for span in spans:
            start, end = round(span.start, 3), round(span.end, 3)
            yield {
                "ph": "X",
                "name": span.name,
                "cat": group,
                "pid": pids[group],
                "tid": tid,
                "ts": start,
                "dur": round(end - start, 3),
                "args": span.details,
            }


def _label(kind: str, pid: int, tid: int, name: str) -> dict[str, object]:
    return {"ph": "M", "name": kind, "pid": pid, "tid": tid, "args": {"name": name}}


def _parse(document: Any) -> Trace:
    if not isinstance(document, dict):
        raise ValueError("it is not a JSON object")
    if document["version"] != VERSION:
        raise ValueError(f"its version is {document['version']!r:.20}, not {VERSION}")
    events, about = document["traceEvents"], document["otherData"]
    if not (isinstance(events, list) and all(isinstance(event, dict) for event in events)):
        raise ValueError("its traceEvents are not a list of objects")
    tracks = {
        (event["pid"], event["tid"]): str(event["args"]["name"])
        for event in events
        if event["ph"] == "M" and event["name"] == "thread_name"
    }
    spans = [_span(event, tracks) for event in events if event["ph"] == "X"]
    return Trace(spans, str(about["backend"]), about["clock"] == "modelled", int(about["dropped"]))


def _span(event: Any, tracks: Mapping[tuple[int, int], str]) -> Span:
    start, duration = float(event["ts"]), float(event["dur"])
    if not (math.fabs(start) < _MAX_MICROSECONDS and 0 <= duration < _MAX_MICROSECONDS):
        raise ValueError(f"an event starts at {start} and lasts for {duration}")
    group, track = event["cat"], tracks.get((event["pid"], event["tid"]))
    if group not in GROUPS:
        raise ValueError(f"an event is of the unknown category {group!r:.20}")
    if track is None:
        raise ValueError(f"an event is of thread {event['tid']!r:.20}, which has no thread_name")
    details = dict(event.get("args") or {})
    return Span(group, track, str(event["name"]), start, start + duration, details)
