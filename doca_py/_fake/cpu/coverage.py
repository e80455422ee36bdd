"""How often each line of C ran."""

from __future__ import annotations

from collections import Counter, defaultdict
from typing import TYPE_CHECKING

from doca_py._program.building.paths import INCLUDE_DIR, is_inside, kernels_dir

if TYPE_CHECKING:
    from doca_py._program.rv64.image import Image

Hits = defaultdict[tuple[int, int], int]  # runs of each block, by its start and end


class Coverage:
    """The counters of every image that one device has loaded."""

    def __init__(self) -> None:
        self._images: dict[str, tuple[Image, Hits]] = {}

    def counters(self, image: Image) -> Hits:
        return self._images.setdefault(image.key, (image, defaultdict(int)))[1]

    def lines(self) -> dict[str, dict[int, int]]:
        """Hits by file and line, for each line of the user's that has code.

        In one image, a line ran as often as its busiest instruction.
        """
        files: dict[str, dict[int, int]] = {}
        for image, hits in self._images.values():
            for (file, line), count in sorted(_line_hits(image, hits).items()):
                lines = files.setdefault(file, {})
                lines[line] = lines.get(line, 0) + count
        return files


def _line_hits(image: Image, hits: Hits) -> dict[tuple[str, int], int]:
    runs: Counter[int] = Counter()
    for (start, end), count in list(hits.items()):
        for pc in range(start, end, 4):
            runs[pc] += count
    lines: dict[tuple[str, int], int] = {}
    ours = (INCLUDE_DIR, kernels_dir())
    for start, end, file, line in image.line_table():
        if any(is_inside(file, folder) for folder in ours):
            continue
        busiest = max((runs[pc] for pc in range(start, end, 4)), default=0)
        lines[file, line] = max(lines.get((file, line), 0), busiest)
    return lines
