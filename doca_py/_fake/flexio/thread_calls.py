"""The calls by which a FlexIO kernel learns who it is, ends, yields and wakes others."""

from __future__ import annotations

from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

from doca_py._driver.constants import CONSTANTS
from doca_py._fake.abi.device_calls import device_call
from doca_py._fake.cpu.platform import Stop
from doca_py._fake.flexio.event_handler import EventHandler, FlexioThread
from doca_py._fake.flexio.process import FlexioProcess
from doca_py._fake.report.rule import Fault

if TYPE_CHECKING:
    from doca_py._fake.cpu.hart import Hart
    from doca_py._fake.hw.activation import Activation, Outcome
    from doca_py._fake.hw.process import Process

_THREAD_CONTEXT = 0x7C7C_0000_0000_0000
"""The context is opaque, so this is no address, and a kernel that looks inside it faults."""

_FINISHED = 0x40
_FIRST_USER_CODE = 0x80

_names: WeakKeyDictionary[Process, dict[str, int]] = WeakKeyDictionary()


@device_call()
def flexio_dev_get_thread_ctx(hart: Hart) -> int:
    if not hart.x[10]:
        return -1
    hart.store(hart.x[10], 8, _THREAD_CONTEXT)
    hart.looked(None, 1)
    return 0


@device_call()
def flexio_dev_get_thread_id(hart: Hart) -> int:
    activation: Activation = hart.platform
    host, owner = activation.host, activation.process.owner
    hart.looked(None, 0)
    if isinstance(host, FlexioThread):
        return host.thread_id
    if isinstance(owner, FlexioProcess):
        return owner.rpc_thread_id
    return activation.rank if host is None else host.number


@device_call()
def flexio_dev_get_thread_local_storage(hart: Hart) -> int:
    activation: Activation = hart.platform
    hart.looked(None, 0)
    return activation.local_storage


@device_call()
def flexio_dev_get_current_thread_name(hart: Hart) -> int:
    activation: Activation = hart.platform
    name = activation.host.name if isinstance(activation.host, FlexioThread) else ""
    addresses = _names.setdefault(activation.process, {})
    if name not in addresses:
        text = name.encode(errors="replace") + b"\0"
        addresses[name] = hart.space.allocate(len(text), "that holds a thread's name").base
        hart.space.writing(addresses[name], len(text), activation.engine.ordering.host)[:] = text
    return addresses[name]


@device_call("flexio_dev_get_errno", "flexio_dev_get_and_rst_errno", "flexio_dev_rst_errno")
def _errno(hart: Hart) -> int:
    """No call that the fake models is known to set a thread's errno."""
    hart.looked(None, 0)
    return 0


def _leave(activation: Activation, outcome: Outcome) -> Stop:
    if activation.kind not in ("handler", "thread"):
        message = f"flexio_dev_thread_{outcome} is for event handlers, and {activation} is not one"
        activation.warn("wrong-caller", message, hint="end an RPC or a task by returning")
    return activation.leave(outcome)


@device_call("flexio_dev_thread_reschedule", "flexio_dev_reschedule")
def _reschedule(hart: Hart) -> Stop:
    return _leave(hart.platform, "reschedule")


@device_call()
def flexio_dev_thread_retrigger(hart: Hart) -> Stop:
    return _leave(hart.platform, "retrigger")


@device_call()
def flexio_dev_thread_finish(hart: Hart) -> Stop:
    return _leave(hart.platform, "finish")


def _yield(hart: Hart, *, retrigger: bool) -> Stop | None:
    activation: Activation = hart.platform
    if isinstance(activation.host, EventHandler) and activation.host.continuable:
        return activation.host.pause(activation, retrigger=retrigger)
    message = f"{activation} is not a continuable handler, so it goes straight on"
    activation.warn("flexio-yield-ignored", message)
    hart.looked(None, 0)
    return None


@device_call()
def flexio_dev_yield(hart: Hart) -> Stop | None:
    return _yield(hart, retrigger=False)


@device_call()
def flexio_dev_yield_and_retrigger(hart: Hart) -> Stop | None:
    return _yield(hart, retrigger=True)


@device_call()
def flexio_dev_event_handler_activate(hart: Hart) -> None:
    activation: Activation = hart.platform
    activation.lookup(hart.x[10], EventHandler).trigger(activation)


def _set_exit_status(process: Process, status: int) -> None:
    if isinstance(process.owner, FlexioProcess):
        process.owner.exit_status = status


@device_call("flexio_dev_process_finish", "flexio_dev_finish")
def _process_finish(hart: Hart) -> Stop:
    activation: Activation = hart.platform
    _set_exit_status(activation.process, _FINISHED)
    on_end = activation.on_end

    def finish(ended: Activation) -> None:
        ended.outcome = "halted"  # so an RPC gives no result, and a task does not count as done
        if on_end is not None:
            on_end(ended)
        ended.process.fail(None)

    activation.on_end = finish
    return activation.leave("finish")


@device_call()
def flexio_dev_error(hart: Hart) -> None:
    code = hart.x[10] & 0xFF
    message = f"the program ended its process with the error code {code:#x}"
    if code < _FIRST_USER_CODE:
        code = CONSTANTS["FLEXIO_DEV_ERROR_ILLEGAL_ERR"]
        message += f", which becomes {code:#x} since a program's codes start at 0x80"
    _set_exit_status(hart.platform.process, code)
    raise Fault("flexio-error", message)
