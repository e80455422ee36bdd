"""Two kernels that execute a probe's commands one at a time, as Python objects."""

from __future__ import annotations

import struct
from functools import partial
from typing import Any

import numpy as np

import doca_py as dp
from doca_py._driver.constants import family
from doca_py._probes.context import ProbeContext

ELEMENT_TYPES = {code: name for name, code in family("DOCA_DPA_DEV_COMP_").items()}


def pattern(size: int) -> np.typing.NDArray[np.uint8]:
    """Test data with a prime period, so that a copy to the wrong offset shows."""
    data = dp.host_array(size)
    data[:] = np.resize(np.arange(1, 252, dtype=np.uint8), size)
    return data


class Worker:
    """A DOCA thread that counts its wakes, and executes a command if one is waiting."""

    def __init__(self, env: ProbeContext, ctx: dp.Context | None = None) -> None:
        self._env = env
        self.ctx = ctx = ctx or env.ctx
        self._wakes, self._wake_count = ctx.sync_event(), ctx.to_device(bytes(8))
        Command = ctx.struct("probe_command")
        self._Command = partial(Command, wakes=self._wakes, wake_count=self._wake_count)
        self._command = ctx.to_device(self._Command())
        self.thread = ctx.thread("probe_worker", self._command)

    def do(self, action: str, **fields: Any) -> None:
        code = self.ctx.constant(f"PROBE_{action}")
        self._command.write(self._Command(action=code, **fields))
        before = self._wakes.value
        self.thread.run()
        self.thread.notify()
        self._wakes.wait(before + 1)

    def wakes(self, at_least: int = 0) -> int:
        """How often it has run: waits for `at_least` wakes, then briefly for any more."""
        self._env.eventually(lambda: self._wakes.value >= at_least)
        self._env.pause()
        return self._wakes.value


class Copier(Worker):
    """A worker with async ops, whose completion wakes the worker `waking`, if one is given."""

    def __init__(
        self,
        env: ProbeContext,
        ops: int = 16,
        elements: int = 16,
        waking: Worker | None = None,
        ctx: dp.Context | None = None,
    ) -> None:
        super().__init__(env, ctx)
        self.completion = self.ctx.completion(elements, thread=waking.thread if waking else None)
        self.ops = self.ctx.async_ops(ops, completion=self.completion, user_data=0xABCDEF)
        self.flush, self.quiet = self.ctx.constant("PROBE_FLUSH"), self.ctx.constant("PROBE_QUIET")

    def copy(self, dst: dp.Mmap, src: dp.Mmap, /, **changes: int) -> None:
        """Post one flushed copy of all of `src`, unless `changes` to the command say otherwise."""
        command = {"dst": dst.address, "src": src.address, "size": src.nbytes, "count": 1}
        command |= {"last_flags": self.flush, **changes}
        self.do("COPY", target=self.ops.handle, dst_mmap=dst, src_mmap=src, **command)

    def copy_line(self, **changes: int) -> None:
        """Post copies whose data does not matter."""
        self.copy(self.ctx.mmap(dp.host_array(64)), self.ctx.mmap(dp.host_array(64)), **changes)

    def elements(self, at_least: int = 1, *, settle: bool = True) -> list[str]:
        return read_elements(self._env, self.ctx, self.completion, at_least, settle=settle)


def next_element(
    ctx: dp.Context, completion: dp.Completion, acks: int = 1
) -> tuple[str, int] | None:
    """The type and the user data of the next element, if there is one."""
    seen = ctx.rpc("probe_next_element", ctx, completion, acks)
    if seen == ctx.constant("PROBE_NO_ELEMENT"):
        return None
    return ELEMENT_TYPES.get(seen & 0xFF, str(seen & 0xFF)), seen >> 8


def read_elements(
    env: ProbeContext,
    ctx: dp.Context,
    completion: dp.Completion,
    at_least: int,
    *,
    settle: bool = True,
) -> list[str]:
    """The types of the elements that arrive."""
    elements = env.collect(lambda: next_element(ctx, completion), at_least, settle=settle)
    return [kind for kind, _ in elements]


class WindowHandler:
    """A FlexIO handler that stays in one activation, and takes one step at a time.

    `words` is two lines of host memory, and `base` the handler's pointer to them.
    """

    def __init__(self, env: ProbeContext) -> None:
        self._env = env
        process = env.process
        Mailbox = process.struct("probe_mailbox")
        fields = dp.dtype(Mailbox).fields
        assert fields is not None
        self._offsets = {name: field[1] for name, field in fields.items()}
        self._box = process.to_device(bytes(dp.sizeof(Mailbox)))
        self._handler = process.event_handler("probe_handler", self._box)
        self._steps = 0
        self._active = False
        self.words = dp.host_array(16, np.uint64)
        self.window = process.window(self.words)
        self.base = self.open(self.window)

    def open(self, window: dp.Window, *, entity: int = 0, key: int | None = None) -> int:
        if self.step("CONFIGURE", entity, window.id, window.lkey if key is None else key):
            raise dp.BackendError("the handler could not configure its window")
        return self.step("ACQUIRE", entity, window.address)

    def load(self, word: int) -> int:
        return self.step("LOAD", self.base + 8 * word)

    def store(self, word: int, value: int) -> None:
        self.step("STORE", self.base + 8 * word, value)

    def seen_by_host(self, word: int) -> int:
        self._env.pause()
        return int(self.words[word])

    def step(self, name: str, a: int = 0, b: int = 0, c: int = 0) -> int:
        self._steps += 1
        self._box.write(struct.pack("<4Q", self._env.process.constant(f"PROBE_{name}"), a, b, c))
        self._box.write(struct.pack("<Q", self._steps), self._offsets["requested"])
        if not self._active:
            self._handler.activate()
        self._active = name != "RESCHEDULE"
        if not self._env.eventually(lambda: self._peek("answered") == self._steps):
            raise dp.WaitTimeout(f"the handler did not take the step {name}")
        return self._peek("answer")

    def __enter__(self) -> WindowHandler:
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        if kind is None and self._active and not self._env.process.error_status:
            self.step("RESCHEDULE")

    def _peek(self, field: str) -> int:
        return self._env.process.call("probe_load", self._box.address + self._offsets[field])
