"""Typical work, from compute.c: on the fake, on Unicorn, and built for this machine."""

import ctypes
import hashlib
import subprocess
import sys
import tempfile
import time
import zlib
from functools import partial
from pathlib import Path

import numpy as np

import doca_py as dp
from benchmarks.timing import medians, seconds, serve
from doca_py._program.rv64.clang import build_image

SOURCE = Path(__file__).with_name("compute.c")
BUILD_TIME = 1.0  # seconds that are left for hot code to be compiled


def random_bytes(size):
    return np.random.default_rng(1).integers(256, size=size, dtype=np.uint8)


def expected(kernel, data):
    words = data.view(np.uint64)
    if kernel == "crc32":
        return zlib.crc32(data)
    if kernel == "sha256":
        return int.from_bytes(hashlib.sha256(data).digest()[:8], "big")
    if kernel == "sort":
        return int((np.sort(words) * np.arange(len(words), dtype=np.uint64)).sum())
    return int(words[np.isin(words, words[::2])].sum())


def on_fake(kernel, data, **options):
    ctx = dp.open("fake", **options).context(dp.Program(SOURCE))
    return partial(ctx.rpc, kernel, ctx.to_device(data), ctx.alloc(data.size), data.size)


def on_host(kernel, data):
    """Built by the clang that builds the kernels."""
    with tempfile.TemporaryDirectory() as folder:
        compiler = [sys.executable, "-m", "ziglang", "cc", "-O2", "-mcpu=baseline", "-nostdlib"]
        flags = ["-fno-sanitize=all", "-shared", "-fPIC", "-z", "undefs"]
        subprocess.run([*compiler, *flags, SOURCE, "-o", f"{folder}/host.so"], check=True)
        function = ctypes.CDLL(f"{folder}/host.so")[kernel]
    function.argtypes, function.restype = [ctypes.c_uint64] * 3, ctypes.c_uint64
    scratch = data.copy()
    return lambda: function(data.ctypes.data, scratch.ctypes.data, data.size)


def on_unicorn(kernel, data):
    """With no hooks. Unicorn lacks Zbb and Zbs, and has no C library, so its build uses none."""
    import unicorn
    from unicorn import riscv_const as registers

    plain = ["-Xclang", "-target-feature", "-Xclang"]
    image = build_image(dp.Program(SOURCE, cflags=[*plain, "-zbb", *plain, "-zbs"]))
    emulator = unicorn.Uc(unicorn.UC_ARCH_RISCV, unicorn.UC_MODE_RISCV64)
    low = min(segment.address for segment in image.segments) & -4096
    high = max(segment.address + segment.size for segment in image.segments) + 4095 & -4096
    emulator.mem_map(low, high - low)
    for segment in image.segments:
        emulator.mem_write(segment.address, segment.data)
    stack, end, source, scratch = 0x4000_0000, 0x5000_0000, 0x6000_0000, 0x7000_0000
    for address, size in [(stack, 8192), (end, 4096), (source, data.size), (scratch, data.size)]:
        emulator.mem_map(address, size)
    emulator.mem_write(source, data.tobytes())
    start = {"RA": end, "SP": stack + 8192, "A0": source, "A1": scratch, "A2": data.size}

    def run():
        for name, value in start.items():
            emulator.reg_write(getattr(registers, f"UC_RISCV_REG_{name}"), value)
        emulator.emu_start(image.functions[kernel], end)
        return emulator.reg_read(registers.UC_RISCV_REG_A0)

    return run


def checked(result, run):
    def check():
        assert run() == result

    return check


def compute(kernel, size, *modes):
    """The times on the fake in each of the modes, then on Unicorn, then on the host."""
    data = random_bytes(int(size))
    options = {"default": {}, "jit": {"jit": True}, "seeded": {"jit": True, "seed": 1}}
    runs = [on_fake(kernel, data, **options[mode]) for mode in modes]
    if "jit" in modes:
        for run in runs:
            run()
        time.sleep(BUILD_TIME)
    runs += [on_unicorn(kernel, data), on_host(kernel, data)]
    return medians(*map(partial(checked, expected(kernel, data)), runs), rounds=3)


def first_call(kernel, size):
    """With `jit=True`. Give it an empty cache."""
    data = random_bytes(int(size))
    return seconds(checked(expected(kernel, data), on_fake(kernel, data, jit=True)))


def never_hot():
    """With `jit=True` and without. All of the rounds together stay below the threshold."""
    data = random_bytes(512)
    runs = [on_fake("sha256", data, jit=jit) for jit in (True, False)]
    runs = [checked(expected("sha256", data), run) for run in runs]
    # A mean, since loops are planned anew in some rounds and not in others.
    return np.mean([[seconds(run) for run in runs] for _ in range(12)][1:], axis=0).tolist()


if __name__ == "__main__":
    serve(compute, first_call, never_hot)
