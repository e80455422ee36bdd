"""The calls by which a kernel learns who it is, ends, and wakes others."""

from __future__ import annotations

from doca_py._fake.abi.device_calls import device_call
from doca_py._fake.cpu.hart import Hart
from doca_py._fake.cpu.platform import Stop
from doca_py._fake.doca.dpa.completion import Notification
from doca_py._fake.doca.dpa.context import Context
from doca_py._fake.doca.dpa.thread import Thread
from doca_py._fake.hw.activation import Activation, Outcome


def _check_thread(activation: Activation, call: str) -> None:
    if activation.kind != "thread":
        activation.warn("wrong-caller", f"{call} is for threads, and {activation} is not one")


def _check_storage(activation: Activation, call: str) -> None:
    if activation.kind not in ("kernel", "thread"):
        message = f"{call} reads thread storage, which DOCA does not set up for {activation}"
        activation.warn("wrong-caller", message, hint="pass the number as an argument instead")


def _leave(hart: Hart, outcome: Outcome) -> Stop:
    activation: Activation = hart.platform
    _check_thread(activation, f"doca_dpa_dev_thread_{outcome}")
    return activation.leave(outcome)


@device_call()
def doca_dpa_dev_thread_reschedule(hart: Hart) -> Stop:
    return _leave(hart, "reschedule")


@device_call()
def doca_dpa_dev_thread_retrigger(hart: Hart) -> Stop:
    return _leave(hart, "retrigger")


@device_call()
def doca_dpa_dev_thread_finish(hart: Hart) -> Stop:
    return _leave(hart, "finish")


@device_call()
def doca_dpa_dev_yield(hart: Hart) -> Stop | None:
    activation: Activation = hart.platform
    if activation.kind != "kernel":
        message = f"doca_dpa_dev_yield is for launched kernels, and {activation} is not one"
        activation.warn("wrong-caller", message)
    return activation.give_way()


@device_call()
def doca_dpa_dev_thread_rank(hart: Hart) -> int:
    activation: Activation = hart.platform
    _check_storage(activation, "doca_dpa_dev_thread_rank")
    hart.looked(None, 0)
    return activation.rank


@device_call()
def doca_dpa_dev_num_threads(hart: Hart) -> int:
    activation: Activation = hart.platform
    _check_storage(activation, "doca_dpa_dev_num_threads")
    hart.looked(None, 0)
    return activation.group_size


@device_call()
def doca_dpa_dev_thread_get_local_storage(hart: Hart) -> int:
    activation: Activation = hart.platform
    _check_thread(activation, "doca_dpa_dev_thread_get_local_storage")
    hart.looked(None, 0)
    return activation.local_storage


@device_call()
def doca_dpa_dev_device_set(hart: Hart) -> None:
    activation: Activation = hart.platform
    activation.selected = activation.lookup(hart.x[10], Context)
    hart.looked()


@device_call()
def doca_dpa_dev_thread_get_completion_id_from_event_channel(hart: Hart) -> int:
    thread = hart.platform.host
    if isinstance(thread, Thread) and thread.channel:
        return thread.channel.popleft()
    hart.looked(thread, 0)
    return -1


@device_call()
def doca_dpa_dev_thread_notify(hart: Hart) -> None:
    activation: Activation = hart.platform
    notification = activation.lookup(hart.x[10], Notification)
    thread, context = notification.thread, notification.context
    # Reported: a program with no attributes at all can notify.
    if not activation.process.image.attributes.get("Generating_Empty_CQE", True):
        message = f"{thread} is not woken, since the program lacks Generating_Empty_CQE"
        activation.warn("notify-disabled", message)
    elif context is not context.base and not context.is_selected(activation):
        pass  # the lookup has said why
    elif not thread.runnable:
        message = f"{thread}, created at {thread.origin}, is notified before it was run"
        activation.warn("thread-not-run", message)
    elif not thread.finished:
        thread.notified(activation.actor)
        return
    thread.missed = activation.site()
