"""One script does the same on the fake and through the native binding."""

import logging
import os
import shutil

import numpy as np
import pytest

import doca_py as dp
from doca_py._driver.intercept import function_names, intercept
from tests.native.support import PROGRAM

QUERIES = ("_get", "_peek_", "_cap_", "_is_")


def doca_script(device):
    with device.context(PROGRAM) as ctx:
        assert ctx.rpc("add", 40, 2) == 42
        words = ctx.alloc(16)
        ctx.launch("store", words, 7, threads=4).result()
        assert words.read(np.uint32).tolist() == [7] * 4

        source, target = dp.host_array(64, np.uint8), dp.host_array(64, np.uint8)
        source[:] = range(64)
        from_mmap, to_mmap, done = ctx.mmap(source), ctx.mmap(target), ctx.sync_event()
        copy = ctx.struct("copy")
        arguments = ctx.alloc(dp.sizeof(copy))
        thread = ctx.thread("copier", arguments)
        completion = ctx.completion(8, thread=thread)
        ops = ctx.async_ops(8, completion=completion)
        sides = {"to": to_mmap.address, "from": from_mmap.address, "size": 64}
        handles = {"ops": ops, "completion": completion, "done": done}
        arguments.write(copy(to_mmap=to_mmap, from_mmap=from_mmap, **sides, **handles))
        thread.run()
        thread.notify()
        done.wait(1)
        assert target.tolist() == list(range(64))


def flexio_script(device):
    with device.flexio(PROGRAM) as process:
        array = dp.host_array(8, np.uint64)
        window = process.window(array)
        process.call("poke", window.id, window.lkey, window.address, 2**63)
        assert array[0] == 2**63
        counter = process.to_device(np.array([5], np.uint64))
        process.submit("increment", counter).result()
        assert counter.read(np.uint64)[0] == 6


def changes(backend, script):
    calls = []

    def record(name, call, *args):
        calls.append(name)
        return call(*args)

    with dp.open(backend) as device:
        names = [n for n in function_names(device.driver) if not any(q in n for q in QUERIES)]
        intercept(device.driver, record, names)
        script(device)
    return calls


@pytest.mark.parametrize("script", [doca_script, flexio_script])
@pytest.mark.parametrize(
    "release", [pytest.param(name, marks=pytest.mark.sdk(name)) for name in ("2.10", "3.6")]
)
def test_the_same_calls_change_the_state_in_the_same_order(sdk, release, script):
    assert sdk.name == release
    calls = changes("native", script)
    assert len(calls) > 15
    assert calls == changes("fake", script)


@pytest.mark.sdk(alone=True)
@pytest.mark.parametrize("order", [1, -1], ids=["DOCA first", "FlexIO first"])
def test_doca_and_flexio_work_in_one_process(order):
    """FlexIO takes one version for the process, and a context needs it to be DOCA's choice."""
    with dp.open("native") as device:
        made = [make(PROGRAM) for make in [device.context, device.flexio][::order]]
        ctx, process = made[::order]
        assert (ctx.rpc("add", 1, 2), process.call("add", 3, 4)) == (3, 7)


@pytest.mark.sdk("2.10")
def test_what_the_release_lacks_raises_a_clear_error(device):
    thread = device.context(PROGRAM).thread("increment")
    with pytest.raises(dp.BackendError, match=r"doca_dpa_thread_get_id is not avail.*2\.10\.0087"):
        device.driver.doca_dpa_thread_get_id(thread.raw)
    with pytest.raises(dp.BackendError, match="DOCA_ERROR_DEVICE_FATAL_ERROR"):
        device.driver.constant("DOCA_ERROR_DEVICE_FATAL_ERROR")


def printed(backend, caplog):
    caplog.clear()
    with dp.open(backend) as device:
        with device.context(PROGRAM) as ctx:
            ctx.rpc("log_each_level", 7)
        with device.flexio(PROGRAM) as process:
            process.call("print", 8)
    return [(level, text) for name, level, text in caplog.record_tuples if name == "doca_py.device"]


@pytest.mark.sdk
def test_device_logs_reach_logging_as_on_the_fake(caplog):
    caplog.set_level(logging.DEBUG, "doca_py.device")
    expected = [
        (logging.DEBUG, "debug 7"),
        (logging.INFO, "info 7, 100%s"),
        (logging.WARNING, "warning 7"),
        (logging.ERROR, "error 7"),
        (logging.INFO, "printed 8"),
    ]
    assert printed("native", caplog) == printed("fake", caplog) == expected


@pytest.mark.sdk
def test_a_log_with_long_unfinished_or_damaged_lines_arrives_whole(device, caplog):
    caplog.set_level(logging.INFO, "doca_py.device")
    with device.context(PROGRAM) as ctx:
        path = device.driver.doca_dpa_log_file_get_path(ctx.raw)
        with open(path, "wb") as log:
            log.write(b"bad \xff byte\n" + b"x" * 200_000)
    assert caplog.messages[0] == "bad \ufffd byte"
    assert "".join(caplog.messages[1:]) == "x" * 200_000
    assert not os.path.exists(os.path.dirname(path))


@pytest.mark.sdk
def test_a_log_that_cannot_be_made_is_reported(device, monkeypatch, tmp_path):
    device.context(PROGRAM).close()
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path / "missing"))
    with pytest.raises(dp.BackendError, match="log"):
        device.context(PROGRAM)


@pytest.mark.sdk
def test_a_log_whose_pipe_was_removed_is_reported(device):
    sink = device._runtime.open_log("flexio")
    shutil.rmtree(os.path.dirname(sink.path))
    with pytest.raises(dp.BackendError, match="cannot open"):
        _ = sink.file
    sink.close()
    sink.close()
