"""Launches with `wait=` and `signal=`. DOCA dispatches in order, so the host has to hold them."""

import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import doca_py as dp
from tests.neutral.objects import PROGRAM

pytestmark = pytest.mark.filterwarnings("error::doca_py.DpaWarning")
subscribers = pytest.mark.parametrize("subscriber", ["cpu", "dpa"])


@pytest.fixture
def ctx(dpa_context):
    return dpa_context(PROGRAM)


@pytest.fixture
def number(ctx):
    return ctx.to_device(np.array([7], np.uint64))


def value_of(number):
    return number.read(np.uint64)[0]


def count_calls(monkeypatch, driver, name):
    calls, original = [], getattr(driver, name)
    monkeypatch.setattr(driver, name, lambda *args: calls.append(args) or original(*args))
    return calls


@subscribers
def test_a_held_launch_delays_neither_reads_nor_later_launches(ctx, number, subscriber):
    gate = ctx.sync_event(subscriber=subscriber)
    held = ctx.launch("append", number, 2, wait=(gate, 2))
    gate.set(1)
    assert value_of(number) == 7
    ctx.launch("append", number, 1).result()
    assert (value_of(number), held.done()) == (71, False)
    gate.add(1)
    held.result()
    assert value_of(number) == 712


@subscribers
def test_a_running_launch_with_a_signal_delays_nothing(ctx, number, subscriber):
    go, done = ctx.sync_event(subscriber="dpa"), ctx.sync_event(subscriber=subscriber)
    running = ctx.launch("await_event", go, 1, threads=2, signal=(done, 9))
    assert value_of(number) == 7
    ctx.launch("nothing").result()
    assert done.value == 0
    go.set(1)
    running.result()
    assert done.value == 9


@subscribers
def test_a_kernel_releases_a_launch(ctx, number, subscriber):
    gate = ctx.sync_event(subscriber=subscriber)
    held = ctx.launch("append", number, 2, wait=(gate, 3))
    ctx.launch("count_up", gate, 2).result()
    assert (held.done(), value_of(number)) == (False, 7)
    ctx.launch("count_up", gate, 1)
    held.result()
    assert value_of(number) == 72


@subscribers
def test_a_thread_releases_a_launch(ctx, number, subscriber):
    gate = ctx.sync_event(subscriber=subscriber)
    thread = ctx.thread("doca_py_count_wake", gate)
    held = ctx.launch("append", number, 2, wait=(gate, 1))
    thread.run()
    thread.notify()
    held.result()
    assert value_of(number) == 72


@subscribers
@pytest.mark.parametrize("by_kernel", [False, True])
def test_a_value_that_the_host_then_overwrites_still_releases(ctx, number, subscriber, by_kernel):
    gate = ctx.sync_event(subscriber=subscriber)
    first = ctx.launch("append", number, 1, wait=(gate, 1))
    ctx.launch("count_up", gate, 1).result() if by_kernel else gate.set(1)
    gate.set(0)
    second = ctx.launch("append", number, 2, wait=(gate, 1))
    first.result()
    assert (value_of(number), second.done()) == (71, False)


@subscribers
def test_a_chain_runs_with_nobody_in_the_library(dpa_device, subscriber, monkeypatch):
    monkeypatch.delenv("DOCA_PY_SEED", raising=False)  # A seeded fake advances only in a call.
    with dp.open(dpa_device.backend, device=dpa_device.info.name) as device:
        ctx, ended = device.context(PROGRAM), threading.Event()
        number = ctx.to_device(np.zeros(1, np.uint64))
        event = ctx.sync_event(subscriber=subscriber)
        last = ctx.launch("append", number, 2, wait=(event, 2))
        last.add_done_callback(lambda _: ended.set())
        ctx.launch("append", number, 1, wait=(event, 1), signal=(event, 1), signal_op="add")
        ctx.launch("count_up", event, 1)
        assert ended.wait(60)
        assert value_of(number) == 12


def test_a_signal_reaches_an_rpc_that_waits_for_it(ctx, monkeypatch):
    monkeypatch.setenv("TEST_SDK_ALLOW", "concurrent-rpcs")
    arrived, go = ctx.sync_event(), ctx.sync_event(subscriber="dpa")
    ctx.launch("await_event", arrived, 1, signal=(go, 1))
    assert ctx.rpc("meet", arrived, go) == 42


def test_a_held_launch_is_named_and_fails_at_close_without_a_warning(dpa_device, ctx):
    held = ctx.launch("nothing", wait=(ctx.sync_event(), 5))
    with pytest.raises(dp.WaitTimeout, match=r"nothing, which is waiting for .* to reach 5"):
        held.result(timeout=0.01)
    assert "launch of 'nothing': waiting for a sync event" in dpa_device.describe()
    ctx.close()
    assert isinstance(held.exception(), dp.ClosedError)


def test_a_refusal_of_a_released_launch_reaches_its_future(dpa_device, ctx, monkeypatch):
    def refuse(*args):
        raise dp.DocaError("doca_dpa_kernel_launch_update_set", "DOCA_ERROR_DRIVER", 21)

    gate = ctx.sync_event()
    held = ctx.launch("nothing", wait=(gate, 1))
    with monkeypatch.context() as patch:
        patch.setattr(dpa_device.driver, "doca_dpa_kernel_launch_update_set", refuse)
        gate.set(1)
        assert held.exception().name == "DOCA_ERROR_DRIVER"
    assert ctx.launch("nothing", wait=(gate, 1)).result() is None


def test_a_set_that_ctrl_c_cuts_short_still_releases(dpa_device, ctx, monkeypatch):
    def interrupted(*args, update=dpa_device.driver.doca_sync_event_update_set):
        update(*args)
        raise KeyboardInterrupt

    gate = ctx.sync_event(subscriber="dpa")
    held = ctx.launch("nothing", wait=(gate, 1))
    monkeypatch.setattr(dpa_device.driver, "doca_sync_event_update_set", interrupted)
    with pytest.raises(KeyboardInterrupt):
        gate.set(1)
    assert held.result() is None


def test_held_launches_add_no_reads_to_another_launch(dpa_device, ctx, monkeypatch):
    gates = [ctx.sync_event(subscriber="dpa") for _ in range(20)]
    held = [ctx.launch("nothing", wait=(gate, 1)) for gate in gates]
    reads = count_calls(monkeypatch, dpa_device.driver, "doca_sync_event_get")
    ctx.launch("nothing").result()
    assert len({id(raw) for (raw,) in reads}) == 1
    for gate, future in zip(gates, held, strict=True):
        gate.set(1)
        future.result()


@pytest.mark.dpa_fake
def test_a_flood_of_launches_reuses_its_events(monkeypatch):
    with dp.open("fake") as device, device.context(PROGRAM) as ctx:
        made = count_calls(monkeypatch, device.driver, "doca_sync_event_create")
        for future in [ctx.launch("nothing") for _ in range(3000)]:
            future.result()
    assert len(made) < 1000


@pytest.mark.parametrize(("subscriber", "count"), [("cpu", 200), ("dpa", 8)])
def test_any_of_many_awaited_events_is_noticed(ctx, subscriber, count):
    gates = [ctx.sync_event(subscriber=subscriber) for _ in range(count)]
    handles = [gate.handle for gate in gates]
    held = [ctx.launch("nothing", wait=(gate, 1)) for gate in gates]
    for index in (count * 3 // 4, count // 2, count // 4):
        ctx.launch("count_up", handles[index], 1)
        held[index].result()
    assert sum(future.done() for future in held) == 3


def test_an_event_on_the_dpa_waits_for_another_threads_copy(dpa_device, ctx, number, monkeypatch):
    event, entered, leave = ctx.sync_event(subscriber="dpa"), threading.Event(), threading.Event()
    assert event.handle

    def slow_copy(*args):
        entered.set()
        leave.wait(60)

    monkeypatch.setattr(dpa_device.driver, "doca_dpa_h2d_memcpy", slow_copy)
    updates = count_calls(monkeypatch, dpa_device.driver, "doca_sync_event_update_set")
    with ThreadPoolExecutor(1) as pool:
        pool.submit(number.write, bytes(8))
        assert entered.wait(60)
        try:
            with pytest.raises(dp.WaitTimeout):
                event.set(1, timeout=0.01)
            assert not updates
        finally:
            leave.set()
    event.set(2)
    assert updates[-1][1] == 2
