"""The frames that have come from the card, and that `Wire.receive` has not yet given."""

from __future__ import annotations

import tempfile
from collections import deque
from typing import IO

_IN_MEMORY = 256


class Inbox:
    """A queue that keeps all but its first frames in a temporary file."""

    def __init__(self) -> None:
        self._frames: deque[bytes] = deque()
        self._file: IO[bytes] | None = None
        self._on_file = 0
        self._read_at = 0

    def __len__(self) -> int:
        return len(self._frames) + self._on_file

    def put(self, frame: bytes) -> None:
        if not self._on_file and len(self._frames) < _IN_MEMORY:
            self._frames.append(frame)
            return
        self._file = self._file or tempfile.TemporaryFile()  # noqa: SIM115
        self._file.write(len(frame).to_bytes(4, "little") + frame)
        self._on_file += 1

    def get(self) -> bytes | None:
        if not self._frames and self._on_file and self._file is not None:
            self._load(self._file)
        return self._frames.popleft() if self._frames else None

    def close(self) -> None:
        if self._file is not None:
            self._file.close()

    def _load(self, file: IO[bytes]) -> None:
        file.seek(self._read_at)
        while self._on_file and len(self._frames) < _IN_MEMORY:
            self._frames.append(file.read(int.from_bytes(file.read(4), "little")))
            self._on_file -= 1
        self._read_at = file.tell() if self._on_file else file.truncate(0)
        file.seek(0, 2)
