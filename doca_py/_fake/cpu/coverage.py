"""How often each line of C ran."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable
from typing import TYPE_CHECKING

from doca_py._fake.cpu.hart import Hits
from doca_py._fake.cpu.reachability import unreachable
from doca_py._fake.cpu.translate.code import code_of
from doca_py._program.building.paths import INCLUDE_DIR, is_inside, kernels_dir

if TYPE_CHECKING:
    from doca_py._program.rv64.image import Image


class Coverage:
    """The counters of every image that one device has loaded."""

    def __init__(self) -> None:
        self._images: dict[str, tuple[Image, Hits]] = {}

    def counters(self, image: Image) -> Hits:
        return self._images.setdefault(image.key, (image, defaultdict(int)))[1]

    def lines(
        self, never_returns: Callable[[str], bool] = lambda _: False
    ) -> dict[str, dict[int, int]]:
        """Hits by file and line, for each line of the user's whose code can be reached.

        In one image, a line ran as often as its busiest instruction. `never_returns` says which
        library functions end an activation.
        """
        files: dict[str, dict[int, int]] = {}
        for image, hits in self._images.values():
            dead = unreachable(code_of(image), never_returns)
            for (file, line), count in sorted(_line_hits(image, hits, dead).items()):
                lines = files.setdefault(file, {})
                lines[line] = lines.get(line, 0) + count
        return files


def _line_hits(image: Image, hits: Hits, dead: set[int]) -> dict[tuple[str, int], int]:
    runs: Counter[int] = Counter()
    for (start, end), count in list(hits.items()):
        for pc in range(start, end, 4):
            runs[pc] += count
    lines: dict[tuple[str, int], int] = {}
    ours = (INCLUDE_DIR, kernels_dir())
    for start, end, file, line in image.line_table():
        if any(is_inside(file, folder) for folder in ours):
            continue
        if counts := [runs[pc] for pc in range(start, end, 4) if runs[pc] or pc not in dead]:
            lines[file, line] = max(lines.get((file, line), 0), *counts)
    return lines
