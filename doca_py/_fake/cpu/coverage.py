"""How often each line of C ran."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable

from doca_py._fake.cpu.hart import Hart, Hits
from doca_py._fake.cpu.reachability import unreachable
from doca_py._fake.cpu.translate.code import code_of
from doca_py._program.building.paths import INCLUDE_DIR, is_inside, kernels_dir
from doca_py._program.rv64.image import Image


class Coverage:
    """The counters of every image that one device has loaded."""

    def __init__(self) -> None:
        self._images: dict[str, tuple[Image, Hits]] = {}
        self.stack_peaks: dict[str, int] = {}
        """The most bytes of stack that each kernel has used."""

    def counters(self, image: Image) -> Hits:
        return self._images.setdefault(image.key, (image, defaultdict(int)))[1]

    def note_stack(self, kernel: str, hart: Hart) -> None:
        used = hart.stack.end - hart.lowest_sp
        self.stack_peaks[kernel] = max(self.stack_peaks.get(kernel, 0), used)

    def instructions(self) -> list[tuple[Image, Counter[int]]]:
        """For each image, how often the instruction at each address ran."""
        return [(image, _runs(hits)) for image, hits in self._images.values()]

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


def _runs(hits: Hits) -> Counter[int]:
    runs: Counter[int] = Counter()
    for (start, end), count in list(hits.items()):
        for pc in range(start, end, 4):
            runs[pc] += count
    return runs


def _line_hits(image: Image, hits: Hits, dead: set[int]) -> dict[tuple[str, int], int]:
    runs = _runs(hits)
    lines: dict[tuple[str, int], int] = {}
    ours = (INCLUDE_DIR, kernels_dir())
    for start, end, file, line in image.line_table():
        if any(is_inside(file, folder) for folder in ours):
            continue
        if counts := [runs[pc] for pc in range(start, end, 4) if runs[pc] or pc not in dead]:
            lines[file, line] = max(lines.get((file, line), 0), *counts)
    return lines
