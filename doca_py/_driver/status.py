"""Turns a failed C call into a DocaError with its likely causes, for every backend."""

from __future__ import annotations

import errno

from doca_py._driver.constants import CONSTANTS
from doca_py._errors import DocaError

_DEVICE_DIED = "device code has failed; the context or process must be closed and made anew"
_LOCKED_MEMORY = "the limit on locked memory is too low (see `ulimit -l`)"
_REGISTERING = ("doca_mmap", "doca_dpa_d2h_memcpy")  # The copy makes an mmap of its destination.
_TOO_MANY_BYTES = "the arguments take more than 256 bytes: pass a struct's address"
_NO_ACCESS = "this user may not use the device: check /dev/infiniband/uverbs*, or run as root"
_OLD_FIRMWARE = (
    "the firmware is too old for a program with several targets: update it, or name one target, "
    "as in DOCA_PY_MCPU=nv-dpa-bf3"
)
_FLEXIO_VERSION = (
    "this script called flexio_version_set itself, with a version that is not DOCA's: "
    "make the context first"
)
_MIXED_RELEASES = "DOCA, dpacc and FlexIO come from different releases: run `doca-py doctor`"
_WRONG_SIDE = (
    "this side does not own the DPA: run on the Arm cores in DPU mode, and on the host in NIC mode"
)
_OTHER_PROCESS = "another process uses this function's DPA, perhaps one left by an earlier run"
_UNSIGNED = "the card only accepts signed programs"
_SET_UP = (
    _WRONG_SIDE,
    "no execution units are assigned to this function: from the host, assign some with dpaeumgmt",
    _MIXED_RELEASES,
    _OTHER_PROCESS,
    _UNSIGNED,
    "the program was built for another card, or the firmware is older than DOCA",
    "this user lacks the right to create a DPA process: try as root",
)
# A mistake in the set-up may let the start pass, and show only when code first runs.
_RUNNING = ("doca_dpa_rpc", "doca_dpa_kernel", "doca_dpa_thread_start", "doca_dpa_thread_run")
_FIRST_RUN = tuple(
    f"if nothing has run yet: {cause}"
    for cause in (_MIXED_RELEASES, _WRONG_SIDE, _OTHER_PROCESS, _UNSIGNED)
)

# For each status, the causes and the prefixes of the functions that each applies to.
_CAUSES: dict[str, tuple[tuple[str | tuple[str, ...], str], ...]] = {
    "DOCA_ERROR_NOT_SUPPORTED": (
        ("doca_dpa_start", _OLD_FIRMWARE),
        ("", "the device has no DPA: a BlueField-2 has none, and a BlueField-3 has"),
        (("doca_dpa_cap", "doca_dpa_create", "doca_dpa_start"), _WRONG_SIDE),
        ("", "the device is a VF or an SF; a context needs the physical function"),
        ("", "the firmware or the DOCA version lacks this feature (run `doca-py doctor`)"),
    ),
    "DOCA_ERROR_DRIVER": (
        *((("doca_dpa_create", "doca_dpa_start"), cause) for cause in _SET_UP),
        ("doca_dpa_start", _FLEXIO_VERSION),
        ("doca_dpa_mem_alloc", "the DPA heap has no room for an allocation of this size"),
        ("doca_dpa_thread_start", "the execution unit is not one that this function may use"),
        (("doca_dpa_rpc", "doca_dpa_kernel"), "the kernel crashed, or ran past the time limit"),
        (("doca_dpa_rpc", "doca_dpa_kernel"), "the kernel is not part of the context's program"),
        *((_RUNNING, cause) for cause in _FIRST_RUN),
        (_REGISTERING, _LOCKED_MEMORY),
        ("", "FlexIO, the kernel driver or the firmware refused: see dmesg and `doca-py doctor`"),
    ),
    "DOCA_ERROR_AGAIN": (
        ("", "a queue is full: wait for earlier work to complete, then try again"),
        ("", "the DPA's threads or execution units are taken, perhaps by another process"),
    ),
    "DOCA_ERROR_INVALID_VALUE": (
        ("doca_dpa_kernel", "there are more threads than `ctx.limits` allows for one kernel"),
        ("doca_dpa_kernel", "the wait threshold is above 254"),
        (("doca_dpa_rpc", "doca_dpa_kernel"), _TOO_MANY_BYTES),
        ("doca_dpa_async_ops_create", "the user data does not fit in 24 bits"),
        ("", "a size or a count is zero, or beyond what the device allows"),
        ("", "a handle is NULL, already destroyed, or from another context"),
    ),
    "DOCA_ERROR_BAD_STATE": (
        ("", "a setting was changed after the object was started"),
        ("", "the object, its thread, its completion or its context is not started yet"),
        ("", _DEVICE_DIED),
    ),
    "DOCA_ERROR_IN_USE": (("", "an object that depends on this one has not been destroyed"),),
    "DOCA_ERROR_NO_MEMORY": (
        ("", "the host or the DPA is out of memory"),
        (_REGISTERING, _LOCKED_MEMORY),
        ("doca_buf_arr_start", "the mmap is too small for the elements"),
    ),
    "DOCA_ERROR_DEVICE_FATAL_ERROR": (("", _DEVICE_DIED),),
    "FLEXIO_STATUS_FAILED": (
        *(("flexio_process_create", cause) for cause in _SET_UP),
        *((("flexio_process_call", "flexio_event_handler"), cause) for cause in _FIRST_RUN),
        ("flexio_app_get", "the program was not built for this card"),
        ("flexio_buf_dev_alloc", "the DPA heap has no room for an allocation of this size"),
    ),
    "FLEXIO_STATUS_TIMEOUT": (
        ("", "FlexIO gives up on a call after some seconds, while the kernel keeps running"),
        ("", "long work belongs on a command queue: use `process.submit`"),
    ),
    "FLEXIO_STATUS_FATAL_ERR": (("", _DEVICE_DIED),),
    "ENOMEM": (("ibv_reg_mr", _LOCKED_MEMORY),),
    "EFAULT": (("ibv_reg_mr", "write access was asked for memory that is read-only"),),
    "EACCES": (("", _NO_ACCESS),),
    "EPERM": (("", _NO_ACCESS),),
    "EBUSY": (("", "a memory region or a window still uses it"),),
}


def doca_error(function: str, name: str, detail: str = "", code: int | None = None) -> DocaError:
    """The error for `function` failing with the status `name`.

    `name` is a DOCA, FlexIO or errno name. `code` defaults to its documented value.
    """
    if code is None:
        code = CONSTANTS[name] if name in CONSTANTS else getattr(errno, name)
    causes = [cause for prefix, cause in _CAUSES.get(name, ()) if function.startswith(prefix)]
    return DocaError(function, name, code, detail, causes)
