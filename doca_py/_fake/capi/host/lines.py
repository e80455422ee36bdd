"""The source line at an address in a C program, from binutils' addr2line."""

from __future__ import annotations

import os
import re
import subprocess
import threading
from contextlib import suppress
from itertools import takewhile

from doca_py._fake.capi.host.processes import mappings
from doca_py._fake.report.location import Place

_FIXED_ADDRESS = b"\2\0"  # ET_EXEC
_NO_ADDRESS = b"0xffffffffffffffff\n"
_LIBRARY_HEADER = re.compile(r"/(usr/include|usr/local/include|include/infiniband|doca/include)/")


class Lines:
    """Serves the programs of one command, with an addr2line for each file."""

    def __init__(self) -> None:
        self._tools: dict[tuple[str, int], subprocess.Popen[bytes]] = {}
        self._lock = threading.Lock()

    @property
    def pids(self) -> set[int]:
        with self._lock:
            return {tool.pid for tool in self._tools.values()}

    def locate(self, pid: int, address: int) -> Place:
        """With no debug information, the file is such as "app+0x1234", and there is no line."""
        known = mappings(pid)
        path = next((each.path for each in known if each.start <= address < each.end), "")
        with suppress(OSError, ValueError):
            with open(path, "rb") as file:
                if file.read(18)[16:] != _FIXED_ADDRESS:
                    address -= min(each.start for each in known if each.path == path)
            frames = re.findall(r"^([^?\n].*):([1-9]\d*)", self._ask(path, address), re.MULTILINE)
            if places := [(os.path.normpath(file), int(line)) for file, line in frames]:
                # A call such as ibv_reg_mr is made by a wrapper that is inlined from its header.
                return next((p for p in places if not _LIBRARY_HEADER.search(p[0])), places[-1])
        return f"{os.path.basename(path)}+{address:#x}", None

    def close(self) -> None:
        with self._lock:
            while self._tools:
                with suppress(OSError), self._tools.popitem()[1] as tool:
                    tool.kill()

    def _ask(self, path: str, address: int) -> str:
        """Among other lines, one for each function that is inlined there, the innermost first."""
        with self._lock:
            key = path, os.stat(path).st_mtime_ns
            if key not in self._tools:
                self._tools[key] = subprocess.Popen(
                    ["addr2line", "--addresses", "--inlines", "-e", path],
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    stderr=subprocess.DEVNULL,
                    env=os.environ | {"DEBUGINFOD_URLS": ""},
                    start_new_session=True,
                )
            tool = self._tools[key]
            assert tool.stdin
            assert tool.stdout
            # Answers differ in length, so the echo of a second question marks the end.
            os.write(tool.stdin.fileno(), b"%#x\n" % address + _NO_ADDRESS)
            return os.fsdecode(b"".join(takewhile(_NO_ADDRESS.__ne__, tool.stdout)))
