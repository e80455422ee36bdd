"""Threads, notifications, completions, async ops and extended contexts."""

import itertools

import numpy as np
import pytest

import doca_py as dp
from tests.neutral.objects import PROGRAM


@pytest.fixture
def ctx(dpa_context):
    return dpa_context(PROGRAM)


def counter(ctx):
    """An event that threads may add to."""
    return ctx.sync_event(subscriber="dpa")


def start(ctx, kernel, done, *, fields=None, **options):
    state = ctx.to_device(ctx.struct("worker")(done=done, **fields or {}))
    return ctx.thread(kernel, state, **options), lambda: state.read(ctx.struct("worker"))


def test_each_notification_is_one_activation(ctx):
    done, storage = counter(ctx), ctx.alloc(64)
    thread, state = start(ctx, "worker", done, local_storage=storage, eu=1)
    thread.run()
    assert state().activations == 0
    for count in (1, 2, 3):
        thread.notify()
        done.wait(count)
    assert (state().activations, state().storage) == (3, storage.address)


def test_one_thread_wakes_another(ctx):
    done = counter(ctx)
    second, state = start(ctx, "worker", done, fields={"limit": 1})
    first, _ = start(ctx, "worker", done, fields={"next": ctx.notification(second)})
    assert ctx.notification(second) is ctx.notification(second)
    second.run()
    first.run()
    first.notify()
    done.wait(2)
    assert state().activations == 1


def test_a_group_gives_ranks(ctx):
    done, group = counter(ctx), ctx.thread_group(3)
    members = [start(ctx, "member", done, group=group, rank=rank) for rank in (1, None)]
    with pytest.raises(dp.StateError, match="no thread at rank 2"):
        members[0][0].run()
    with pytest.raises(ValueError, match="rank 1 of the group is taken"):
        start(ctx, "member", done, group=group, rank=1)
    members.append(start(ctx, "member", done, group=group))
    for thread, _ in members:
        thread.run()
        thread.notify()
    done.wait(3)
    assert [(state().rank, state().group_size) for _, state in members] == [(1, 3), (0, 3), (2, 3)]


def copy_with_async_ops(ctx, destination, source):
    Copy = ctx.struct("copy")
    job, done = ctx.alloc(dp.sizeof(Copy)), ctx.sync_event()
    thread = ctx.thread("copier", job)
    completion = ctx.completion(4, thread=thread)
    ops = ctx.async_ops(4, completion=completion, user_data=0xABCDEF)
    to, of = ctx.mmap(destination), ctx.mmap(source)
    places = {"dst_mmap": to, "dst": to.address, "src_mmap": of, "src": of.address}
    job.write(Copy(dpa=ctx, ops=ops, completion=completion, done=done, size=of.nbytes, **places))
    thread.run()
    thread.notify()
    done.wait(1)
    return job.read(Copy).user_data


@pytest.mark.parametrize(("to_heap", "from_heap"), list(itertools.product([False, True], repeat=2)))
def test_async_ops_copy_between_any_two_kinds_of_memory(ctx, to_heap, from_heap):
    data = np.random.default_rng(1).bytes(1000)
    destination = ctx.alloc(1003)[3:] if to_heap else bytearray(1000)
    source = ctx.to_device(data) if from_heap else data
    assert copy_with_async_ops(ctx, destination, source) == 0xABCDEF
    assert (destination.read() if to_heap else destination) == data


def test_an_extension_shares_the_heap_and_closes_with_its_base(dpa_device, ctx):
    others = [info.name for info in dp.devices(dpa_device.backend) if info != dpa_device.info]
    if not others:
        pytest.skip("there is no second function to extend to")
    extension = ctx.extend(others[-1])
    destination = ctx.alloc(5)
    copy_with_async_ops(extension, destination, b"hello")
    assert destination.read() == b"hello"
    assert extension.handle != ctx.handle
    ctx.close()
    assert extension.closed


BAD_SET_UP = {
    "two arguments": (lambda c: c.thread("append"), TypeError, "one 64-bit argument"),
    "argument": (lambda c: c.thread("worker", "x"), TypeError, "arg"),
    "no such EU": (lambda c: c.thread("worker", eu=60000), dp.DocaError, "thread_start"),
    "rank alone": (lambda c: c.thread("worker", rank=0), TypeError, "needs group="),
    "empty queue": (lambda c: c.completion(0), ValueError, "from 1 to"),
    "huge queue": (lambda c: c.completion(2**31), ValueError, "from 1 to"),
    "not a thread": (lambda c: c.completion(2, thread=c), TypeError, "must be a Thread"),
    "user data": (
        lambda c: c.async_ops(2, completion=c.completion(2), user_data=2**24),
        ValueError,
        "16,777,215",
    ),
    "stranger": (
        lambda c: c.async_ops(2, completion=c.device.context().completion(2)),
        ValueError,
        "another Context",
    ),
    "no such device": (lambda c: c.extend("mlx9_9"), dp.BackendError, "no device is called"),
}


@pytest.mark.parametrize("case", BAD_SET_UP)
def test_a_bad_set_up_is_named_and_leaves_the_context_usable(ctx, case):
    misuse, kind, words = BAD_SET_UP[case]
    with pytest.raises(kind, match=words):
        misuse(ctx)
    assert ctx.rpc("add3", 1, 2, 3) == 6
