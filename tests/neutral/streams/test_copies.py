import array
import gc
import random
import weakref

import numpy as np
import pytest

import doca_py as dp
from doca_py._driver.intercept import intercept
from tests.neutral.streams.support import Gate, counting_calls, noise

METHODS = ["auto", "rpc", "blocking"]


def test_a_context_without_a_program_copies(dpa_device):
    with dpa_device.context() as ctx, ctx.stream() as stream:
        data, back, buffer = noise(300_000), np.zeros(300_000, np.uint8), ctx.alloc(300_000)
        stream.copy(buffer, data)
        assert stream.copy(back, buffer).result() is None
    assert np.array_equal(back, data)


@pytest.mark.parametrize("method", METHODS)
def test_random_copies_in_every_direction_match_numpy(ctx, method):
    """Few buffers and long ranges, so many of the copies overlap or depend on the one before."""
    size, rng = 3000, random.Random(5)
    model = [noise(size, seed) for seed in range(4)]
    real = [model[0].copy(), model[1].copy(), ctx.to_device(model[2]), ctx.to_device(model[3])]
    stream = ctx.stream(method=method, chunk_size=97)
    for target in range(4):
        for source in range(4):
            for length in (1, rng.randrange(2, 200), rng.randrange(1600, size)):
                to, start = rng.randrange(size - length), rng.randrange(size - length)
                stream.copy(real[target][to : to + length], real[source][start : start + length])
                model[target][to : to + length] = model[source][start : start + length].copy()
                # Fresh bytes keep the buffers from converging on the same content.
                fresh = noise(size, rng.randrange(2**32))
                stream.copy(real[source][:500], fresh[:500])
                model[source][:500] = fresh[:500]
    stream.synchronize()
    results = [real[0], real[1], real[2].read(np.uint8), real[3].read(np.uint8)]
    assert all(map(np.array_equal, results, model))


def test_a_large_blocking_copy_within_the_heap(ctx):
    data = noise(2**21 + 5)
    source, target = ctx.to_device(data), ctx.alloc(data.nbytes)
    ctx.stream(method="blocking").copy(target, source).result()
    assert target.read() == data.tobytes()


def test_any_contiguous_host_memory_will_do(ctx, stream):
    frozen = np.arange(6, dtype=np.uint16).reshape(2, 3)
    frozen.flags.writeable = False
    buffer, back = ctx.alloc(12), bytearray(12)
    for source in (b"twelve bytes", frozen, frozen[1:].repeat(2), memoryview(b"x" * 20)[4:16]):
        stream.copy(buffer, source)
        stream.copy(back, buffer).result()
        assert back == bytes(memoryview(source))
    back.extend(b"not locked against resizing any more")


def test_a_column_of_a_fortran_array(stream):
    table, column = np.asfortranarray(noise(60).reshape(10, 6)), np.zeros(10, np.uint8)
    stream.copy(column, table[:, 4]).result()
    assert np.array_equal(column, table[:, 4])


def test_an_empty_copy_keeps_its_place(ctx, stream):
    gate = Gate(ctx, stream)
    future = stream.copy(np.empty(0), b"")
    assert not future.done()
    gate.open()
    assert future.result() is None


@pytest.mark.parametrize(
    ("target", "source", "error", "message"),
    [
        (bytearray(8), bytes(9), ValueError, "destination has 8 bytes and the source 9"),
        (bytes(8), bytes(8), ValueError, "destination is read-only"),
        (np.zeros(16)[::2], np.zeros(8), ValueError, "destination is not contiguous"),
        (np.zeros((2, 3)), np.zeros((3, 2)).T, ValueError, "source is not contiguous"),
        (bytearray(3), [1, 2, 3], TypeError, "source must be a DeviceBuffer, .* not list"),
        (np.zeros(1), np.array([None]), TypeError, "Python objects"),
    ],
)
def test_a_bad_copy_is_refused_and_the_stream_goes_on(stream, target, source, error, message):
    with pytest.raises(error, match=message) as caught:
        stream.copy(target, source)
    assert isinstance(caught.value, dp.Error)
    stream.synchronize()


def test_buffers_must_be_open_and_of_the_same_context(dpa_device, ctx, stream):
    with dpa_device.context() as other, pytest.raises(ValueError, match="another Context"):
        stream.copy(other.alloc(4), b"abcd")
    buffer = ctx.alloc(8)
    view = buffer[:4]
    buffer.close()
    with pytest.raises(dp.ClosedError):
        stream.copy(view, b"abcd")


@pytest.mark.parametrize(
    "settings", [{"chunk_size": 0}, {"depth": 0}, {"depth": 2**21}, {"method": "x"}, {"name": 1}]
)
def test_bad_settings_are_named(ctx, settings):
    with pytest.raises(dp.Error, match=next(iter(settings))):
        ctx.stream(**settings)


def test_slices_and_streams_share_one_registration(dpa_device, ctx, stream):
    data, buffer, second = noise(4096), ctx.alloc(4096), ctx.stream()
    second.copy(bytearray(1), b"x").result()
    with counting_calls(dpa_device) as calls:
        for start in range(0, 4096, 256):
            part = slice(start, start + 256)
            (stream if start % 512 else second).copy(buffer[part], data[part]).result()
    assert buffer.read() == data.tobytes()
    # The array, the buffer, and the ring of the stream that had not copied yet.
    assert calls["doca_mmap_start"] == 3


@pytest.mark.parametrize("method", ["auto", "blocking"])
def test_an_array_lives_while_in_flight_and_no_longer(ctx, method):
    stream, buffer, data = ctx.stream(method=method), ctx.alloc(1000), noise(1000)
    gate, alive = Gate(ctx, stream), weakref.ref(data)
    stream.copy(buffer, data)
    del data
    gc.collect()
    assert alive() is not None
    gate.open()
    stream.synchronize()
    assert buffer.read() == noise(1000).tobytes()
    assert alive() is None


def test_a_new_array_at_an_old_address_is_registered_afresh(dpa_device, ctx, stream):
    memory, buffer = bytearray(64), ctx.alloc(64)
    stream.copy(buffer, memory)
    stream.synchronize()
    with counting_calls(dpa_device) as calls:
        for value in range(5):
            values = np.frombuffer(memory, np.uint8)
            values[:] = value
            stream.copy(buffer, values).result()
            assert buffer.read() == bytes([value]) * 64
            del values
        stream.synchronize()
    assert calls["doca_mmap_start"] == calls["doca_mmap_destroy"] == 5


def test_registrations_are_bounded(dpa_device, ctx, stream):
    arrays, buffer = [np.full(8, i, np.uint16) for i in range(300)], ctx.alloc(16)
    stream.copy(buffer, bytes(16))
    stream.synchronize()
    with counting_calls(dpa_device) as calls:
        for values in arrays:
            stream.copy(buffer, values)
        stream.synchronize()
    assert calls["doca_mmap_start"] - calls["doca_mmap_destroy"] == 256
    stream.copy(arrays[0], buffer).result()
    assert list(arrays[0]) == [299] * 8


def test_steady_state_needs_no_rpc_and_no_new_object(dpa_device, ctx, stream):
    values, buffer, event = np.ones(4, np.uint32), ctx.alloc(16), ctx.event()

    def rounds(count):
        for _ in range(count):
            stream.copy(buffer, values)
            stream.launch("scale", buffer, 4, 3)
            stream.copy(values, buffer)
            stream.record(event)
        stream.synchronize()

    rounds(1)
    with counting_calls(dpa_device) as calls:
        rounds(140)  # 280 copies take the doorbell past 254.
    assert list(values) == [3**141 % 2**32] * 4
    assert calls["doca_dpa_rpc"] == calls["doca_mmap_create"] == 0
    assert calls["doca_sync_event_create"] <= 1


def test_queued_copies_share_a_doorbell(dpa_device, ctx, stream):
    data, buffer, gate = noise(200), ctx.alloc(200), Gate(ctx, stream)
    for i in range(200):
        stream.copy(buffer[i : i + 1], data[i : i + 1])
    with counting_calls(dpa_device) as calls:
        gate.open()
        stream.synchronize()
    assert buffer.read() == data.tobytes()
    assert 1 <= calls["doca_sync_event_update_set"] <= 6


@pytest.mark.parametrize("make", [bytes, bytearray])
def test_queued_copies_of_other_memory_share_a_registration(dpa_device, ctx, stream, make):
    data, buffer, gate = make(b"data"), ctx.alloc(4), Gate(ctx, stream)
    with counting_calls(dpa_device) as calls:
        for _ in range(20):
            stream.copy(buffer, data)
        gate.open()
        stream.synchronize()
    assert buffer.read() == b"data"
    # The buffer's registration stays.
    assert (calls["doca_mmap_start"], calls["doca_mmap_destroy"]) == (2, 1)


@pytest.mark.parametrize("dropped", ["in flight", "afterwards", "in a callback"])
def test_an_mmap_goes_before_the_memory_under_it(dpa_device, ctx, stream, dropped):
    memory, buffer, gate = array.array("B", b"data"), ctx.alloc(4), Gate(ctx, stream)
    values, alive, seen = [np.frombuffer(memory, np.uint8)], weakref.ref(memory), []

    def look(name, call, *args):
        seen.append(alive() is not None)
        return call(*args)

    stream.copy(buffer, values[0])
    del memory
    if dropped == "in flight":
        values.clear()
    elif dropped == "in a callback":
        stream.call(values.clear)
    stop = intercept(dpa_device.driver, look, ["doca_mmap_destroy"])
    gate.open()
    stream.synchronize()
    values.clear()
    stream.synchronize()
    stop()
    assert seen == [True]
    assert alive() is None


@pytest.mark.parametrize("method", ["auto", "rpc"])
def test_no_event_of_a_stream_is_subscribed_on_the_dpa(dpa_device, ctx, method):
    """DOCA makes a blocking RPC of each host call on such an event."""
    values, buffer, event = np.ones(4, np.uint32), ctx.alloc(16), ctx.event()
    with counting_calls(dpa_device) as calls, ctx.stream(method=method) as stream:
        stream.copy(buffer, values)
        stream.launch("scale", buffer, 4, 3)
        stream.copy(values, buffer)
        stream.record(event)
        event.wait()
    assert list(values) == [3] * 4
    assert calls["doca_sync_event_add_subscriber_location_cpu"] >= 2
    assert calls["doca_sync_event_add_subscriber_location_dpa"] == 0


@pytest.mark.parametrize("method", METHODS)
def test_a_stream_passes_a_launch_that_waits_for_an_event(ctx, method):
    """In DOCA such a launch holds up its context's later launches and heap reads."""
    go, held_values = ctx.sync_event(publisher="cpu", subscriber="dpa"), ctx.to_device(b"\1\0\0\0")
    held = ctx.launch("scale", held_values, 1, 5, wait=(go, 1))
    stream, buffer = ctx.stream(method=method), ctx.alloc(16)
    values, back = np.arange(4, dtype=np.uint32), np.zeros(4, np.uint32)
    stream.copy(buffer, values)
    stream.launch("scale", buffer, 4, 3)
    stream.copy(back, buffer).result()
    assert list(back) == [0, 3, 6, 9]
    assert not held.done()
    stream.call(go.set, 1)
    held.result()
    assert held_values.read("<u4") == [5]


def test_freeing_an_array_makes_no_driver_call(dpa_device, ctx, stream):
    """The collector can free it anywhere, even in the middle of another driver call."""
    values = noise(64)
    stream.copy(ctx.alloc(64), values)
    stream.synchronize()
    with counting_calls(dpa_device) as calls:
        del values
        assert calls["doca_mmap_destroy"] == 0
        stream.synchronize()
    assert calls["doca_mmap_destroy"] == 1
