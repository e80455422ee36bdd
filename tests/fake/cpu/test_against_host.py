"""The same C, compiled for the DPA and for this machine, gives the same results."""

import ctypes
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import doca_py as dp

SOURCE = Path(__file__).with_name("portable.c")
KERNELS = ["crc", "bit_tricks", "divisions", "sort", "matrices", "overlapping_loops", "dispatch"]


@pytest.fixture(scope="module")
def host(tmp_path_factory):
    library = tmp_path_factory.mktemp("host") / "portable.so"
    compiler = ["cc"] if shutil.which("cc") else [sys.executable, "-m", "ziglang", "cc"]
    subprocess.run([*compiler, "-O1", "-shared", "-fPIC", SOURCE, "-o", library], check=True)
    return ctypes.CDLL(str(library))


@pytest.mark.parametrize(
    ("level", "options"),
    [
        ("-O2", {}),
        ("-O2", {"seed": 1, "checks": "all"}),
        ("-O0", {}),
        ("-Os", {"coverage": True}),
        ("-O2", {"jit": True}),
        ("-O0", {"jit": True, "seed": 1}),
    ],
)
def test_results_and_memory_match_the_host(host, level, options, compiled):
    random = np.random.default_rng(7)
    with dp.open("fake", **options) as device:
        ctx = device.context(dp.Program(SOURCE, cflags=[level]))
        for kernel in KERNELS:
            data = random.integers(256, size=2048, dtype=np.uint8)
            key = int(random.integers(1 << 64, dtype=np.uint64))
            buffer = ctx.to_device(data)
            function = host[kernel]
            function.argtypes = [ctypes.c_void_p, ctypes.c_uint64, ctypes.c_uint64]
            function.restype = ctypes.c_uint64
            expected = function(data.ctypes.data, data.size, key)
            assert ctx.rpc(kernel, buffer, data.size, key) == expected, kernel
            assert buffer.read() == data.tobytes(), kernel
        assert device.findings == []
    assert compiled.instructions > 100_000 or "jit" not in options
