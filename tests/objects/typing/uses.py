"""What a type checker must infer, and must refuse. An unused `ignore` is an error too."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from typing_extensions import assert_type

import doca_py as dp


def reads(ctx: dp.Context, buffer: dp.DeviceBuffer) -> None:
    Pair = ctx.struct("pair")
    assert_type(buffer.read(), bytes)
    assert_type(buffer.read(Pair), dp.Struct)
    assert_type(buffer.read(Pair, 2), list[dp.Struct])
    assert_type(buffer.read(np.uint32), NDArray[Any])
    assert_type(buffer.read("u4", count=2), NDArray[Any])


def options(device: dp.Device) -> None:
    dp.open(device.backend, seed=1, checks="all", watchdog=2, silence=["data-race"], release="3.1")
    dp.open("fake", profile=dp.DeviceProfile(), coverage=True)
    dp.open("fake", sead=1)  # type: ignore[arg-type]
    dp.open("fake", seed="1")  # type: ignore[arg-type]
    dp.open("fake", release=2.10)  # type: ignore[arg-type]
    dp.open("faek")  # type: ignore[arg-type]
    dp.explore(print, 3, chekcs="all")  # type: ignore[arg-type]


def choices(ctx: dp.Context) -> None:
    ctx.sync_event(publisher="remote", subscriber="dpa")
    ctx.sync_event(publisher="gpu")  # type: ignore[arg-type]
    ctx.sync_event(subscriber="remote")  # type: ignore[arg-type]
    ctx.launch("kernel", signal_op="xor")  # type: ignore[arg-type]
    ctx.stream(method="fast")  # type: ignore[arg-type]
