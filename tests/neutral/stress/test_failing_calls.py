"""Every driver call of set-up and teardown fails in turn, and nothing leaks."""

import os
import warnings

import pytest

import doca_py as dp
from tests.neutral.objects import PROGRAM
from tests.neutral.stress.ledger import Ledger, reopen

# How often these are called depends on timing, and a failure of one means that the device is dead.
POLLS = {"doca_dpa_peek_at_last_error", "flexio_err_status_get", "flexio_cmdq_is_empty"}
CANNOT_FAIL = {"ibv_free_device_list", "doca_devinfo_destroy_list"}


def threads(device):
    ctx = device.context(PROGRAM)
    done = ctx.sync_event()
    state = ctx.to_device(ctx.struct("worker")(done=done))
    thread = ctx.thread("worker", state, local_storage=state, eu=0, group=ctx.thread_group(1))
    ctx.async_ops(4, completion=ctx.completion(4, thread=thread))
    thread.run()
    ctx.launch("nothing", signal=(done, 1)).result()


def memory(device):
    ctx = device.context(PROGRAM)
    ctx.buffer_array(ctx.mmap(ctx.alloc(64)), 2, 32)
    ctx.hash_table(8)
    if second := os.environ.get("DOCA_PY_RDMA_DEVICE"):
        ctx = ctx.extend(second)
    ctx.import_mmap(ctx.mmap(dp.host_array(64)).export())
    ctx.import_sync_event(ctx.sync_event(publisher="remote").export())
    ends = [ctx.rdma(completion=ctx.completion(4)).export() for _ in range(2)]
    ends[0].connect(ends[1].details)


def flexio(device):
    device.context().close()  # or flexio() starts one, and goes on if that fails
    process = device.flexio(PROGRAM)
    process.window(dp.host_array(64))
    process.to_device(b"data").read()
    process.event_handler("nothing")
    process.message_stream()
    process.submit("nothing").result()


def streams(device):
    ctx = device.context(PROGRAM)
    stream, target = ctx.stream(), dp.host_array(64)
    stream.copy(target, ctx.to_device(b"x" * 64))
    stream.launch("nothing")
    stream.synchronize()
    assert bytes(target) == b"x" * 64


def run(device, scenario, failing=None):
    """Returns the ledger, and everything that the user was told."""
    told = []
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            with reopen(device) as fresh:
                ledger = Ledger(fresh, failing)
                scenario(fresh)
        except dp.Error as error:
            told.append(str(error))
    return ledger, told + [str(warning.message) for warning in caught]


@pytest.mark.parametrize("scenario", [threads, memory, flexio, streams])
def test_each_call_fails_in_turn(dpa_device, scenario, scale):
    clean, told = run(dpa_device, scenario)
    assert (clean.leaks(), told) == ({}, [])
    for name in sorted(clean.calls.keys() - POLLS - CANNOT_FAIL):
        count = 1 if name == "doca_sync_event_get" else clean.calls[name]
        for nth in scale({1, count}, range(1, count + 1)):
            ledger, told = run(dpa_device, scenario, (name, nth))
            assert ledger.leaks() == {}, (name, nth, told)
            if ledger.calls[name] >= nth:
                assert any(f"{name} failed" in message for message in told), (name, nth, told)
