import random

import pytest

import doca_py as dp
from tests.neutral.streams.support import counting_calls, noise

pytestmark = pytest.mark.filterwarnings("error::doca_py.DpaWarning")


def test_a_busy_copy_thread_is_not_notified():
    with dp.open("fake", seed=0, checks="all") as device, device.context() as ctx:
        stream, data, buffer = ctx.stream(method="rpc"), noise(200 * 64), ctx.alloc(200 * 64)
        with counting_calls(device) as calls:
            for start in range(0, data.nbytes, 64):
                stream.copy(buffer[start : start + 64], data[start : start + 64])
            stream.synchronize()
        assert buffer.read() == data.tobytes()
    assert calls["doca_sync_event_update_set"] >= 4  # The ring was refilled.
    assert calls["doca_dpa_rpc"] == 1


@pytest.mark.parametrize("method", ["auto", "rpc"])
def test_no_ring_is_missed_wherever_the_thread_has_got_to(method, scale):
    rng = random.Random(0)

    def check(device):
        with device.context() as ctx, ctx.stream(method=method) as stream:
            data, buffer = noise(12), ctx.alloc(12)
            for i in range(12):
                future = stream.copy(buffer[i : i + 1], data[i : i + 1])
                for _ in range(rng.randrange(12)):
                    future.done()  # Lets the device advance a little.
            stream.synchronize()
            assert buffer.read() == data.tobytes()

    dp.explore(check, seeds=scale(15, 500), checks="all")


@pytest.mark.parametrize(("method", "rpcs"), [("auto", 0), ("rpc", 5)])
def test_only_the_fallback_pays_for_rpcs(method, rpcs):
    profile = dp.DeviceProfile(rpc_latency=0.1)
    with dp.open("fake", seed=0, profile=profile) as device, device.context() as ctx:
        stream, buffer = ctx.stream(method=method), ctx.alloc(4)
        stream.copy(buffer, b"warm").result()
        start = device.clock()
        for _ in range(5):
            stream.copy(buffer, b"data").result()
        assert (device.clock() - start) / 0.1 == pytest.approx(rpcs, abs=0.5)
