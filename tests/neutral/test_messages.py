import asyncio
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import doca_py as dp
from tests.neutral.message_ends import FLUSH, PROGRAM, QUIET, Echo, dma_copy, outlet, post
from tests.neutral.stress.ledger import Ledger, reopen


@pytest.fixture
def ctx(dpa_device):
    return dpa_device.context(PROGRAM)


def numbered(count):
    return [n.to_bytes(2, "little") for n in range(count)]


def test_messages_of_every_length_come_back(ctx):
    echo = Echo(ctx)
    messages = [bytes(range(n, 2 * n)) for n in range(1, 33)]
    assert [echo.round_trip(message) for message in messages] == messages
    assert echo.args.read(echo.State).producer == echo.to_dpa.producer_id != 0


def test_a_queue_can_take_longer_messages(ctx):
    assert Echo(ctx, max_message=60).round_trip(bytes(range(56))) == bytes(range(56))


def test_structs_and_arrays_are_messages(ctx):
    echo, Pair = Echo(ctx), ctx.struct("pair")
    echo.to_dpa.send(Pair(small=7, large=2**63))
    pair = echo.from_dpa.receive(Pair)
    assert (pair.small, pair.large) == (7, 2**63)
    assert echo.round_trip(np.array([1, 2], "<u2")) == b"\1\0\2\0"


def test_a_message_that_is_too_long_for_the_struct_is_kept(ctx):
    echo = Echo(ctx)
    echo.to_dpa.send(bytes(range(17)))
    with pytest.raises(dp.ArgumentValueError, match="17 bytes, and pair takes only 16"):
        echo.from_dpa.receive(ctx.struct("pair"))
    assert echo.from_dpa.receive() == bytes(range(17))


def test_a_completion_serves_one_queue_at_a_time(ctx):
    arrived = ctx.message_completion(4, thread=ctx.thread("echo", 0))
    with ctx.queue_to_dpa(4, completion=arrived) as first:
        with pytest.raises(dp.ArgumentValueError, match="serves another queue"):
            ctx.queue_to_dpa(4, completion=arrived)
        assert not first.closed
    assert not ctx.queue_to_dpa(4, completion=arrived).closed


def test_a_message_that_is_too_short_for_the_struct_is_kept(ctx):
    echo = Echo(ctx)
    echo.to_dpa.send(b"abc")
    with pytest.raises(dp.ArgumentValueError, match="takes 16 bytes, not 3"):
        echo.from_dpa.receive(ctx.struct("pair"))
    assert echo.from_dpa.receive() == b"abc"


def test_both_queues_fill_up_and_keep_the_order(ctx):
    echo, messages = Echo(ctx), numbered(8)
    for message in messages:
        echo.to_dpa.send(message)
    assert [echo.from_dpa.receive() for _ in messages] == messages


def test_a_receive_is_posted_again_only_when_its_message_is_taken(ctx):
    queue, _ = outlet(ctx, 2)
    assert ctx.rpc("is_empty", queue, queue.consumer_id) == 0
    post(ctx, queue, 2)
    assert ctx.rpc("is_empty", queue, queue.consumer_id) == 1
    assert queue.receive() == b"\0" * 4
    assert ctx.rpc("is_empty", queue, queue.consumer_id) == 0
    assert queue.receive() == b"\1" * 4


def test_one_report_covers_the_deferred_posts_before_it(ctx):
    queue, sent = outlet(ctx)
    post(ctx, queue, 2, flags=QUIET)
    post(ctx, queue, 1, length=0, flags=FLUSH)
    assert [queue.receive() for _ in range(3)] == [b"\0" * 4, b"\1" * 4, b""]
    assert ctx.device.wait_until(lambda: ctx.rpc("reports", sent)) == 1


@pytest.mark.parametrize("heap", [False, True], ids=["to the host", "from the heap"])
def test_a_copy_has_landed_when_its_message_arrives(ctx, heap):
    queue, _ = outlet(ctx)
    source, target = dp.host_array(8192), dp.host_array(8192)
    source[:] = np.arange(8192) % 251
    dma_copy(
        ctx, queue, ctx.mmap(target), ctx.mmap(ctx.to_device(source) if heap else source), 8192
    )
    assert queue.receive() == (8192).to_bytes(4, "little")
    assert np.array_equal(target, source)


def test_a_receive_that_times_out_leaves_the_queue_usable(ctx):
    echo = Echo(ctx)
    with pytest.raises(dp.WaitTimeout, match=r"a message"):
        echo.from_dpa.receive(timeout=0.01)
    assert echo.round_trip(b"later") == b"later"


def test_a_send_that_times_out_has_sent_nothing(ctx):
    ctx.device.silence("comch-no-credit")
    echo = Echo(ctx, credits=0)
    with pytest.raises(dp.WaitTimeout, match="a credit"):
        echo.to_dpa.send(b"never", timeout=0.01)
    ctx.rpc("grant", echo.to_dpa, 1)
    assert echo.round_trip(b"now") == b"now"


def test_a_message_reaches_an_rpc_that_holds_the_context(ctx):
    arrived = ctx.message_completion(4, thread=ctx.thread("echo", 0))
    queue = ctx.queue_to_dpa(4, completion=arrived)
    with ThreadPoolExecutor(1) as pool:
        result = pool.submit(ctx.rpc, "wait_for_message", arrived, queue)
        queue.send(b"\x2a")
        assert result.result() == 42


def test_threads_share_both_queues(ctx):
    echo, messages = Echo(ctx), numbered(24)
    with ThreadPoolExecutor(4) as pool:
        assert sorted(pool.map(echo.round_trip, messages)) == messages


def test_tasks_send_and_receive_side_by_side(ctx):
    echo, messages = Echo(ctx), numbered(20)

    async def send():
        for message in messages:
            await echo.to_dpa.send_async(message)

    async def main():
        sending = asyncio.create_task(send())
        received = [await echo.from_dpa.receive_async() for _ in messages]
        await sending
        return received

    assert asyncio.run(main()) == messages


def test_an_await_that_is_cancelled_or_times_out_loses_nothing(ctx):
    echo = Echo(ctx)

    async def main():
        with pytest.raises(dp.WaitTimeout, match=r"0\.01 s"):
            await echo.from_dpa.receive_async(timeout=0.01)
        waiting = asyncio.create_task(echo.from_dpa.receive_async())
        await asyncio.sleep(0)
        echo.to_dpa.send(b"kept")
        waiting.cancel()
        with pytest.raises(asyncio.CancelledError):
            await waiting
        return await echo.from_dpa.receive_async()

    assert asyncio.run(main()) == b"kept"


def test_bad_input_is_named_and_leaves_the_context_usable(ctx, dpa_device):
    echo, other = Echo(ctx), dpa_device.context(PROGRAM)
    for words, call in [
        ("33 bytes, and this queue takes from 1 to 32", lambda: echo.to_dpa.send(bytes(33))),
        ("has 0 bytes", lambda: echo.to_dpa.send(b"")),
        ("bytes-like object, not str", lambda: echo.to_dpa.send("text")),
        ("timeout must be", lambda: echo.to_dpa.send(b"x", timeout=-1)),
        ("as timeout=", lambda: echo.from_dpa.receive(5)),
        ("size of a message queue", lambda: ctx.queue_to_dpa(0, completion=echo.arrived)),
        ("must be a MessageCompletion", lambda: ctx.queue_to_dpa(4, completion=echo.sent)),
        ("must be a Completion", lambda: ctx.queue_from_dpa(4, completion=echo.arrived)),
        ("another Context", lambda: other.queue_to_dpa(4, completion=echo.arrived)),
        ("must be a Thread", lambda: ctx.message_completion(4, thread=None)),
        ("only 32", lambda: ctx.queue_to_dpa(4, completion=echo.arrived, max_message=33)),
        ("must be from 1 to", lambda: ctx.queue_from_dpa(4, completion=echo.sent, max_message=999)),
        ("consumer_t", lambda: ctx.rpc("grant", echo.from_dpa, 1)),
    ]:
        with pytest.raises((dp.ArgumentTypeError, dp.ArgumentValueError), match=words):
            call()
    assert echo.round_trip(b"fine") == b"fine"


def test_closing_a_thread_closes_the_queue_to_it(ctx):
    echo = Echo(ctx)
    echo.thread.close()
    with pytest.raises(dp.ClosedError, match="QueueToDpa is closed"):
        echo.to_dpa.send(b"x")
    assert Echo(ctx).round_trip(b"fine") == b"fine"


@pytest.mark.dpa_fake
def test_a_thread_serves_its_last_message_before_the_queue_has_closed(ctx):
    echo = Echo(ctx)
    echo.to_dpa.send(b"last")
    echo.to_dpa.close()
    assert echo.from_dpa.receive() == b"last"
    assert Echo(ctx).round_trip(b"fine") == b"fine"


def test_closing_ends_a_receive_on_another_thread(ctx):
    queue, _ = outlet(ctx)
    with ThreadPoolExecutor(1) as pool:
        waiting = pool.submit(queue.receive)
        queue.close()
        with pytest.raises(dp.ClosedError):
            waiting.result()


@pytest.mark.filterwarnings("error::doca_py.DpaWarning")
def test_closing_with_tasks_outstanding_follows_docas_order_and_leaks_nothing(dpa_device):
    with reopen(dpa_device) as device:
        ledger, driver, order = Ledger(device), device.driver, []
        ctx = device.context(PROGRAM)
        queue, _ = outlet(ctx, 8)
        post(ctx, queue, 3)
        queue.receive()
        Echo(ctx).round_trip(b"x")

        def note(name, call):
            setattr(driver, name, lambda *args: (order.append(name), call(*args))[1])

        steps = ["ctx_stop", "comch_producer_destroy", "comch_consumer_destroy"]
        steps += ["comch_msgq_stop", "comch_msgq_destroy", "pe_destroy"]
        for step in steps:
            note(f"doca_{step}", getattr(driver, f"doca_{step}"))
        queue.close()
        assert order == [f"doca_{step}" for step in ["ctx_stop", *steps]]
        assert ledger.calls["doca_task_free"] == 8
    assert ledger.leaks() == {}


SET_UP = ["pe_create", "comch_msgq_start", "comch_msgq_producer_create", "pe_connect_ctx"]
FAILURES = [(step, 1) for step in SET_UP] + [("ctx_start", 1), ("ctx_start", 2), ("task_submit", 3)]


@pytest.mark.filterwarnings("error::doca_py.DpaWarning")
def test_a_queue_that_cannot_be_made_leaves_nothing_behind(dpa_device):
    for step, nth in FAILURES:
        with reopen(dpa_device) as device:
            ledger = Ledger(device, (f"doca_{step}", nth))
            with pytest.raises(dp.DocaError, match="planted"):
                outlet(device.context(PROGRAM))
        assert ledger.leaks() == {}, step
