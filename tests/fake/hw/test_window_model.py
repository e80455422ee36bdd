"""The window cache against a model of it that works a byte at a time."""

import random
from pathlib import Path

import numpy as np
import pytest

import doca_py as dp

PROGRAM = dp.Program(Path(__file__).with_name("window_kernels.c"))
SIZE = 3 * 4096
ACTIONS = ["load", "copy", "sum", "store", "fill", "add", "host", "write back", "invalidate"]


class Model:
    """`host` is the whole array, of which the window may cover only a part."""

    def __init__(self, host):
        self.host = bytearray(host)
        self.lines = {}
        self.stores = {}

    def load(self, at):
        line = at // 64
        if line not in self.lines:
            self.lines[line] = self.host[64 * line : 64 * line + 64]
        return self.stores.get(at, self.lines[line][at % 64])

    def store(self, at, value):
        self.load(at)
        self.stores[at] = value

    def write_back(self):
        for at, value in self.stores.items():
            self.host[at] = value
            if at // 64 in self.lines:
                self.lines[at // 64][at % 64] = value
        self.stores.clear()


@pytest.mark.parametrize(
    ("seed", "start", "stop"), [(1, 0, SIZE), (2, 24, SIZE - 40), (3, 64, 320)]
)
def test_random_steps_agree_with_the_model(seed, start, stop):
    rng = random.Random(seed)
    array = dp.host_array(SIZE)
    array[:] = np.frombuffer(rng.randbytes(SIZE), np.uint8)
    model = Model(array)
    with (
        dp.open("fake", seed=seed if seed > 1 else None, checks="none") as device,
        device.flexio(PROGRAM) as process,
    ):
        window = process.window(array[start:stop])
        Step = process.struct("step")
        step = process.to_device(Step())
        where = {"id": window.id, "lkey": window.lkey, "address": window.address - start}
        process.submit("play", process.to_device(process.struct("job")(**where, index=step)))

        def play(action, offset=0, size=0, value=0):
            step.write(np.array([1, process.constant(action), offset, size, value], np.uint64))
            device.wait_until(lambda: step.read(count=1) == b"\0")
            return step.read(count=size, offset=40)

        for _ in range(150):
            at = rng.choice([start, stop - 8, rng.randrange(start, stop, 8), min(4088, stop - 8)])
            size = min(rng.choice([1, 8, 63, 130, 3000, 8000]), stop - at)
            span, value = range(at, at + size), rng.randrange(256)
            match rng.choice(ACTIONS):
                case "load":
                    assert play("LOAD", at, 8) == bytes(map(model.load, range(at, at + 8)))
                case "copy":
                    assert play("COPY_OUT", at, size) == bytes(map(model.load, span))
                case "store":
                    play("STORE", span[-1], 1, value)
                    model.store(span[-1], value)
                case "fill":
                    play("FILL", at, size, value)
                    for byte in span:
                        model.store(byte, value)
                case "sum":
                    size = max(size // 4 * 4, 8)
                    values = np.frombuffer(bytes(map(model.load, range(at, at + size))), "u4")
                    assert play("SUM_EACH", at, size)[:8] == values.sum(dtype="u8").tobytes()
                case "add":
                    stride = rng.choice([1, 3, 64, 130])
                    play("ADD_EACH", at, size, stride)
                    for byte in span[::stride]:
                        model.store(byte, (model.load(byte) + 1) % 256)
                case "host":
                    array[at : at + size] = value
                    model.host[at : at + size] = bytes([value]) * size
                case "write back":
                    play("WRITE_BACK")
                    model.write_back()
                case "invalidate":
                    play("INVALIDATE")
                    model.lines.clear()
            assert array.tobytes() == model.host
