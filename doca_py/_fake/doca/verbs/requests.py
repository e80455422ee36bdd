"""Work requests in device memory, with their setters and getters.

They are opaque, so the layout is the fake's own. It ends in a tag that says which fields were set.
"""

from __future__ import annotations

import struct
from typing import Annotated, Any

from doca_py._fake.abi.device_calls import Word, device_call_as, pointer
from doca_py._fake.hw.activation import Activation

_MARK = 0xD0CA << 16


class Layout:
    """`fields` gives the `struct` format of each. A value that is too large is kept as the most."""

    def __init__(self, kind: str, **fields: str) -> None:
        self.kind = kind
        self.format = struct.Struct(f"<{''.join(fields.values())}I")
        self.bits = {name: 1 << index for index, name in enumerate(fields)}
        offset = 0
        for name, letter in fields.items():
            self._declare(name, offset, struct.calcsize(letter))
            offset += struct.calcsize(letter)

    def fetch(self, caller: Activation, address: int) -> list[int]:
        """The fields and then the bits of those that are set. The checks do not see the read."""
        size = self.format.size
        whole = caller.process.space.peek(address, size)
        data = caller.hart.read(address, size) if whole is None else whole.to_bytes(size, "little")
        *values, tag = self.format.unpack(data)
        if tag & ~0xFFFF != _MARK:
            tag = 0 if any(data) else 0xFFFF  # in one that was zeroed, every field is set
        return [*values, tag & 0xFFFF]

    def _declare(self, name: str, offset: int, size: int) -> None:
        bit, most = self.bits[name], (1 << 8 * size) - 1
        word: Any = Annotated[int, Word(64 if size == 8 else 32)]

        def set_field(caller: Activation, request: int, value: int) -> None:
            tag = self.fetch(caller, request)[-1] | bit | _MARK
            caller.hart.store(request + offset, size, min(value, most))
            caller.hart.store(request + self.format.size - 4, 4, tag)

        def get_field(caller: Activation, request: int) -> int:
            return caller.hart.load(request + offset, size)

        common = {"caller": Activation, "request": pointer}
        set_field.__annotations__ = {**common, "value": word, "return": None}
        get_field.__annotations__ = {**common, "return": word}
        device_call_as(f"doca_dpa_dev_verbs_{self.kind}_wr_set_{name}")(set_field)
        device_call_as(f"doca_dpa_dev_verbs_{self.kind}_wr_get_{name}")(get_field)


RECEIVE = Layout("recv", sg_list="Q", sg_num_sge="I")
SEND = Layout(
    "send",
    sg_list="Q",
    rdma_remote_addr="Q",
    atomic_remote_addr="Q",
    atomic_compare_add="Q",
    atomic_swap="Q",
    imm_data="I",
    invalidate_rkey="I",
    rdma_rkey="I",
    atomic_rkey="I",
    sg_num_sge="B",
    opcode="B",
    send_flags="B",
    fence_mode="B",
)


class Request:
    """A work request as it is when it is posted. Each field that is used must have been set."""

    def __init__(self, layout: Layout, caller: Activation, address: int) -> None:
        *values, self._set = layout.fetch(caller, address)
        self._values = dict(zip(layout.bits, values, strict=True))
        self._layout, self._caller = layout, caller
        self.unset: list[str] = []

    def __getitem__(self, name: str) -> int:
        if not self._set & self._layout.bits[name]:
            self.unset.append(name)
        return self._values[name]

    def report_unset(self) -> None:
        if self.unset:
            setters = (f"doca_dpa_dev_verbs_{self._layout.kind}_wr_set_{n}" for n in self.unset)
            message = f"this work request needs its {' and '.join(self.unset)}, which was never set"
            self._caller.warn("uninitialised-read", message, hint=f"call {' and '.join(setters)}")
