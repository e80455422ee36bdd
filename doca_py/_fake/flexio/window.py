"""The calls by which FlexIO kernels set up their windows."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from doca_py._driver.constants import CONSTANTS
from doca_py._fake.abi.device_calls import device_call
from doca_py._fake.flexio.memory import HeapKey, HostWindow
from doca_py._fake.flexio.process import FlexioProcess
from doca_py._fake.hw.window.keys import Key, window_pointer
from doca_py._fake.ibverbs import LOCAL_WRITE, MemoryRegion
from doca_py._fake.report.rule import Fault

if TYPE_CHECKING:
    from doca_py._fake.cpu.hart import Hart
    from doca_py._fake.hw.activation import Activation
    from doca_py._fake.report.reporter import Site

_SUCCESS = CONSTANTS["FLEXIO_DEV_STATUS_SUCCESS"]
_FAILED = CONSTANTS["FLEXIO_DEV_STATUS_FAILED"]
_ENTITIES = CONSTANTS["FLEXIO_DEV_WINDOW_ENTITY_NUM"]
_UINT32 = 0xFFFF_FFFF
_HEAP_READER = "doca_py_window_read_heap"
"""The checks take this bundled kernel's read for the host's, which races with nobody."""


class _Entity(NamedTuple):
    """A window and a memory key. `key` is None unless the two fit."""

    window: HostWindow
    mkey: int
    key: Key | None
    site: Site

    def refusal(self, activation: Activation, access: str, address: int, size: int) -> Fault:
        if self.key is not None:
            fault = self.key.refusal(activation, access, address, size)
        else:
            problem, hint = self._mismatch(activation)
            fault = Fault("window-bad-key", f"{access} uses the key {self.mkey:#x}, {problem}")
            fault.hint = hint
        fault.details += (f"the key was selected at {self.site}",)
        return fault

    def _mismatch(self, activation: Activation) -> tuple[str, str | None]:
        handles = activation.engine.handles
        target, _ = handles.live.get(self.mkey, (None, None))
        if isinstance(target, MemoryRegion):
            problem = f"of {target.with_origin()}, which is in another protection domain than "
            hint = "create the window on the PD that the memory is registered with"
            return problem + self.window.with_origin(), hint
        if isinstance(target, HeapKey):
            hint = "pass the lkey of the host buffer's registration"
            return "which is from flexio_device_mkey_create and covers the DPA heap", hint
        if self.mkey in self.window.owner.windows:
            hint = "check the order of the arguments, and the layout of the struct that holds them"
            return "which is the id of a window", hint
        return f"which {handles.explain(self.mkey, MemoryRegion, activation.process)}", None


class _Entities:
    """One activation's configuration."""

    def __init__(self) -> None:
        self.configured: dict[int, _Entity] = {}
        self.failure: tuple[Site, str] | None = None

    @property
    def key(self) -> Key | None:
        return self.configured[min(self.configured)].key if self.configured else None

    def resolve(self, activation: Activation, access: str, address: int, size: int) -> Key:
        details = []
        if self.failure is not None:
            site, reason = self.failure
            details.append(f"the call at {site} failed, since {reason}")
            message = f"this call failed, since {reason}, and the kernel went on to a {access}"
            activation.engine.reporter.warn("window-config-failed", message, site)
        entities = [entity for _, entity in sorted(self.configured.items())]
        for entity in entities:
            if entity.key is not None and entity.key.covers(address, size):
                return entity.key
        if entities:
            raise entities[0].refusal(activation, access, address, size)
        message = f"{access}, with no window in this activation"
        raise Fault("window-not-configured", message, details)


def _entities(activation: Activation) -> _Entities:
    window = activation.open_window()
    if not isinstance(window.selection, _Entities):
        window.select(entities := _Entities())
        return entities
    return window.selection


def _entity_number(hart: Hart) -> int | None:
    """The call's first argument, or None if there is no such entity."""
    number = hart.x[10] & _UINT32
    if number == 1:
        message = "window entity 1 is reported to give the pointers of entity 0 on BlueField-3"
        hart.platform.warn("window-entity", message)
    return number if number < _ENTITIES else None


def _configure(hart: Hart, window_id: int | None, mkey: int) -> int:
    """With no `window_id`, the entity keeps its window."""
    activation: Activation = hart.platform
    entities, number = _entities(activation), _entity_number(hart)
    owner = activation.process.owner
    if number is None:
        window, reason = None, f"there is no entity {hart.x[10] & _UINT32}"
    elif window_id is None:
        window = entities.configured[number].window if number in entities.configured else None
        reason = "it changes only the key, and no window was configured"
    else:
        window = owner.windows.get(window_id) if isinstance(owner, FlexioProcess) else None
        reason = f"{owner} has no window with the id {window_id}"
    if window is None or number is None:
        entities.failure = activation.site(), reason
        return _FAILED
    entities.failure = None
    entities.configured[number] = _Entity(window, mkey, _key(window, mkey), activation.site())
    activation.open_window().select(entities)
    return _SUCCESS


def _key(window: HostWindow, mkey: int) -> Key | None:
    region, _ = window.engine.handles.live.get(mkey, (None, None))
    if isinstance(region, MemoryRegion) and region.domain is window.domain:
        return Key(region, window, region.address, region.view, bool(region.access & LOCAL_WRITE))
    return None


@device_call()
def flexio_dev_multi_window_config(hart: Hart) -> int:
    hart.looked(None, 3)
    return _configure(hart, hart.x[11] & 0xFFFF, hart.x[12] & _UINT32)


@device_call()
def flexio_dev_multi_window_mkey_config(hart: Hart) -> int:
    hart.looked(None, 2)
    return _configure(hart, None, hart.x[11] & _UINT32)


@device_call()
def flexio_dev_multi_window_ptr_acquire(hart: Hart) -> int:
    """Arithmetic alone, as on a card: it looks at neither the window nor the key."""
    if _entity_number(hart) is None or not hart.x[11]:
        return _FAILED
    hart.store(hart.x[12], 8, window_pointer(hart.x[11]))
    hart.looked(None, 3)
    return _SUCCESS


@device_call()
def flexio_dev_multi_window_copy_to_host(hart: Hart) -> int:
    if _entity_number(hart) is None or not hart.x[11]:
        return _FAILED
    activation: Activation = hart.platform
    target, source, size = window_pointer(hart.x[11]), hart.x[12], hart.x[13] & _UINT32
    if activation.function.name == _HEAP_READER and size:
        hart.space.locate(source, size, "load")
        activation.process.heap.read(data := bytearray(size), source, size)
        hart.write(target, bytes(data))
    else:
        hart.copy(target, source, size)
    activation.open_window().write_back()
    return _SUCCESS


@device_call()
def flexio_dev_multi_window_copy_from_host(hart: Hart) -> int:
    if hart.platform.engine.release.flexio < (25, 10):
        message = "this FlexIO marks flexio_dev_window_copy_from_host as unsupported"
        hart.platform.warn("window-copy-unsupported", message)
    if _entity_number(hart) is None or not hart.x[12]:
        return _FAILED
    hart.platform.open_window().invalidate()
    hart.copy(hart.x[11], window_pointer(hart.x[12]), hart.x[13] & _UINT32)
    return _SUCCESS
