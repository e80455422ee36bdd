"""The build cache: checksummed files in a folder that only its user can reach.

Entries are written whole and renamed into place, so processes need no lock. The cache only saves
time: an entry that is damaged is a miss, and one that cannot be written is dropped.
"""

from __future__ import annotations

import contextlib
import functools
import hashlib
import os
import stat
import time

MAX_BYTES = 1 << 30
_PRUNE_INTERVAL = 24 * 3600
_CHECKSUM_BYTES = 32


def key_of(*parts: object) -> str:
    """A hash of bytes, and of values whose repr() describes them completely."""
    digest = hashlib.sha256()
    for part in parts:
        data = part if isinstance(part, bytes) else ascii(part).encode()
        digest.update(b"%d:" % len(data))
        digest.update(data)
    return digest.hexdigest()[:40]


def get(key: str) -> bytes | None:
    path = os.path.join(directory(), key)
    stored = read(path)
    if stored is None or stored[:_CHECKSUM_BYTES] != _checksum(key, stored[_CHECKSUM_BYTES:]):
        return None
    _touch(path)
    return stored[_CHECKSUM_BYTES:]


def put(key: str, data: bytes) -> None:
    folder = directory()
    with contextlib.suppress(OSError):
        _write(os.path.join(folder, key), _checksum(key, data) + data)
        _prune_daily(folder)


def store_file(name: str, content: bytes) -> str:
    """The path of a file with this name and content, written if it is missing or damaged."""
    key = key_of(name, content)[:16]
    try:
        return _store_in(os.path.join(directory(), key), name, content)
    except OSError:
        return _store_in(os.path.join(_temporary_directory(), key), name, content)


def _store_in(folder: str, name: str, content: bytes) -> str:
    path = os.path.join(folder, name)
    if read(path) != content:
        os.makedirs(folder, 0o700, exist_ok=True)
        _write(path, content)
    _touch(folder)
    return path


def read(path: str) -> bytes | None:
    """A file's content, or None if it cannot be read."""
    try:
        with open(path, "rb") as file:
            return file.read()
    except OSError:
        return None


def directory() -> str:
    """The cache's folder. Entries hold code, so other users must not be able to write to it."""
    root = os.environ.get("DOCA_PY_CACHE_DIR") or user_folder("XDG_CACHE_HOME", "~/.cache")
    folder = os.path.join(os.path.abspath(os.path.expanduser(root)), f"user-{os.geteuid()}")
    if make_private(folder):
        return folder
    import tempfile

    folder = os.path.join(tempfile.gettempdir(), f"doca_py-{os.geteuid()}")
    return folder if make_private(folder) else _temporary_directory()


def user_folder(variable: str, default: str) -> str:
    """Ours in one of XDG's base folders. Importing platformdirs would add 5% to every start."""
    base = os.environ.get(variable, "")
    return os.path.join(base if os.path.isabs(base) else os.path.expanduser(default), "doca_py")


@functools.cache
def _temporary_directory() -> str:
    import atexit
    import shutil
    import tempfile

    folder, owner = tempfile.mkdtemp(prefix="doca_py-"), os.getpid()

    @atexit.register
    def remove() -> None:
        if os.getpid() == owner:  # and not a forked child, which inherits this function
            shutil.rmtree(folder, ignore_errors=True)

    return folder


def make_private(folder: str) -> bool:
    """Make the folder if it is missing. Returns whether only this user can write to it."""
    try:
        if not os.path.lexists(folder):
            os.makedirs(folder, 0o700, exist_ok=True)
        status = os.lstat(folder)
        if not stat.S_ISDIR(status.st_mode) or status.st_uid != os.geteuid():
            return False
        if status.st_mode & 0o022:
            return False  # Someone else may already have put an entry there.
        if status.st_mode & 0o077:
            os.chmod(folder, status.st_mode & 0o700)
    except OSError:
        return False
    return os.access(folder, os.R_OK | os.W_OK | os.X_OK)


def _checksum(key: str, data: bytes) -> bytes:
    digest = hashlib.sha256(key.encode())
    digest.update(data)
    return digest.digest()


def _write(path: str, data: bytes) -> None:
    partial = os.path.join(os.path.dirname(path), f"partial-{os.urandom(8).hex()}")
    try:
        with open(os.open(partial, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as file:
            file.write(data)
        os.replace(partial, path)
    finally:
        with contextlib.suppress(FileNotFoundError):
            os.unlink(partial)


def _touch(path: str) -> None:
    with contextlib.suppress(OSError):
        os.utime(path)


def _prune_daily(folder: str) -> None:
    """Once a day, remove the entries used longest ago until the rest fit MAX_BYTES."""
    stamp = os.path.join(folder, "pruned")
    if os.path.exists(stamp) and time.time() - os.path.getmtime(stamp) < _PRUNE_INTERVAL:
        return
    import shutil

    _write(stamp, b"")
    total = 0
    for entry in sorted(os.scandir(folder), key=lambda entry: -entry.stat().st_mtime):
        files = os.scandir(entry) if entry.is_dir() else [entry]
        total += sum(file.stat().st_size for file in files)
        if total > MAX_BYTES:
            shutil.rmtree(entry) if entry.is_dir() else os.unlink(entry)
