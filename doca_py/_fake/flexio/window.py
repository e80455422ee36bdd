"""FlexIO windows: the host's object, and the calls by which a kernel selects and uses one."""

from __future__ import annotations

from typing import NamedTuple

from doca_py._driver.constants import CONSTANTS
from doca_py._driver.interface import Handle
from doca_py._fake.abi.device_calls import device_call, pointer, uint16, uint32, uint64
from doca_py._fake.abi.host_calls import HostCalls
from doca_py._fake.abi.objects import HostObject
from doca_py._fake.abi.status import require
from doca_py._fake.flexio.memory import HeapKey
from doca_py._fake.flexio.process import FlexioProcess
from doca_py._fake.hw.activation import Activation
from doca_py._fake.hw.caller import Caller
from doca_py._fake.hw.handles import KEEP_IT
from doca_py._fake.hw.mkey import MemoryKey
from doca_py._fake.hw.window.keys import outside_key, window_pointer
from doca_py._fake.ibverbs import Domain, MemoryRegion
from doca_py._fake.report.location import SourceLocation
from doca_py._fake.report.rule import Fault

_SUCCESS = CONSTANTS["FLEXIO_DEV_STATUS_SUCCESS"]
_FAILED = CONSTANTS["FLEXIO_DEV_STATUS_FAILED"]
_ENTITIES = CONSTANTS["FLEXIO_DEV_WINDOW_ENTITY_NUM"]
_WINDOW_IDS = 0xFFFF  # the device takes 16 bits, and 0 is left out so that an unset id fails


class HostWindow(HostObject):
    """Lets a process use the keys of one protection domain."""

    kind = "window"

    def __init__(self, owner: FlexioProcess, domain: Domain) -> None:
        require(len(owner.windows) < _WINDOW_IDS, "FULL", "all window ids are taken")
        super().__init__(owner.card, owner, domain)
        self.owner = owner
        self.domain = domain
        self.id = (self.number - 1) % _WINDOW_IDS + 1
        while self.id in owner.windows:
            self.id = self.id % _WINDOW_IDS + 1
        owner.windows[self.id] = self

    def destroy(self, status: str = "IN_USE") -> None:
        super().destroy(status)
        del self.owner.windows[self.id]


class WindowCalls(HostCalls):
    flexio_window_destroy = HostWindow.method("destroy")
    flexio_window_get_id = HostWindow.getter("id")

    def flexio_window_create(self, owner: FlexioProcess, pd: Handle) -> Handle:
        owner.working()
        return HostWindow(owner, Domain.of(pd))


class _Entity(NamedTuple):
    """A window and the number of a memory key. `key` is None unless the two fit."""

    window: HostWindow
    mkey: int
    key: MemoryKey | None
    site: SourceLocation

    def fault(self, caller: Caller, access: str, address: int, size: int) -> Fault:
        if not self.window.alive:
            message = f"{access} goes through {self.window.with_origin()}, which has been closed"
            fault = Fault("window-bad-key", message, hint=KEEP_IT)
        elif self.key is not None:
            fault = outside_key(self.key, caller, access, address, size)
        else:
            problem, hint = self._mismatch(caller)
            message = f"{access} uses the key {self.mkey:#x}, {problem}"
            fault = Fault("window-bad-key", message, hint=hint)
        fault.details += (f"the key was selected at {self.site}",)
        return fault

    def _mismatch(self, caller: Caller) -> tuple[str, str | None]:
        handles = caller.card.handles
        target, _ = handles.live.get(self.mkey, (None, None))
        if isinstance(target, HeapKey):
            hint = "pass the lkey of the host buffer's registration"
            return "which is from flexio_device_mkey_create and covers the DPA heap", hint
        if isinstance(target, MemoryRegion):
            problem = f"of {target.with_origin()}, which is in another protection domain than "
            hint = "create the window on the PD that the memory is registered with"
            return problem + self.window.with_origin(), hint
        if self.mkey in self.window.owner.windows:
            hint = "check the order of the arguments, and the layout of the struct that holds them"
            return "which is the id of a window", hint
        why = handles.explain(self.mkey, MemoryRegion, caller.process)
        return f"which {why}", handles.cure(self.mkey)


class _Entities:
    """One activation's configuration."""

    def __init__(self) -> None:
        self.configured: dict[int, _Entity] = {}
        self.failure: tuple[SourceLocation, str] | None = None

    @property
    def key(self) -> MemoryKey | None:
        return self.configured[min(self.configured)].key if self.configured else None

    def resolve(self, caller: Caller, access: str, address: int, size: int) -> MemoryKey:
        details = []
        if self.failure is not None:
            site, reason = self.failure
            details.append(f"the call at {site} failed, since {reason}")
            message = f"this call failed, since {reason}, and the kernel went on to a {access}"
            caller.card.reporter.warn("window-config-failed", message, site)
        entities = [entity for _, entity in sorted(self.configured.items())]
        for entity in entities:
            if entity.window.alive and entity.key and entity.key.covers(address, size):
                return entity.key
        if entities:
            raise entities[0].fault(caller, access, address, size)
        message = f"{access}, with no window in this activation"
        raise Fault("window-not-configured", message, details)

    def is_open(self) -> bool:
        return all(entity.window.alive for entity in self.configured.values())

    def delivers(self, key: MemoryKey) -> bool:
        return self.is_open()


def _entities(caller: Activation) -> _Entities:
    window = caller.open_window()
    if not isinstance(window.selection, _Entities):
        window.select(entities := _Entities())
        return entities
    return window.selection


def _is_entity(caller: Activation, number: int) -> bool:
    if number == 1:
        message = "window entity 1 is reported to give the pointers of entity 0 on BlueField-3"
        caller.warn("window-entity", message)
    return number < _ENTITIES


def _configure(caller: Activation, number: int, window_id: int | None, mkey: int) -> int:
    """With no `window_id`, the entity keeps its window."""
    caller.no_effect()
    entities, owner = _entities(caller), caller.process.owner
    window: HostObject | None
    if not _is_entity(caller, number):
        window, reason = None, f"there is no entity {number}"
    elif window_id is None:
        window = entities.configured[number].window if number in entities.configured else None
        reason = "it changes only the key, and no window was configured"
    else:
        window = owner.windows.get(window_id) if isinstance(owner, FlexioProcess) else None
        reason = f"{owner} has no window with the id {window_id}"
    if not isinstance(window, HostWindow):
        entities.failure = caller.site(), reason
        return _FAILED
    entities.failure = None
    entities.configured[number] = _Entity(window, mkey, _key(window, mkey), caller.site())
    caller.open_window().select(entities)
    return _SUCCESS


def _key(window: HostWindow, mkey: int) -> MemoryKey | None:
    region, _ = window.card.handles.live.get(mkey, (None, None))
    key = region.key if isinstance(region, MemoryRegion) else None
    return key if key and key.view is not None and key.domain is window.domain else None


@device_call
def flexio_dev_multi_window_config(
    caller: Activation, entity: uint32, window: uint16, key: uint32
) -> uint32:
    return _configure(caller, entity, window, key)


@device_call
def flexio_dev_multi_window_mkey_config(caller: Activation, entity: uint32, key: uint32) -> uint32:
    return _configure(caller, entity, None, key)


@device_call
def flexio_dev_multi_window_ptr_acquire(
    caller: Activation, entity: uint32, host: uint64, to: pointer
) -> uint32:
    """Arithmetic alone, as on a card: it looks at neither the window nor the key."""
    if not _is_entity(caller, entity) or not host:
        return _FAILED
    caller.hart.store(to, 8, window_pointer(host))
    caller.no_effect()
    return _SUCCESS


@device_call
def flexio_dev_multi_window_copy_to_host(
    caller: Activation, entity: uint32, host: uint64, source: pointer, size: uint32
) -> uint32:
    if not _is_entity(caller, entity) or not host:
        return _FAILED
    if size and caller.function.entry().is_bundled():
        # doca_py's own kernel reads the heap for the host, so the checks see it as the host's read.
        caller.process.space.locate(source, size, "load")
        caller.hart.write(window_pointer(host), bytes(caller.process.heap.reading(source, size)))
    else:
        caller.hart.copy(window_pointer(host), source, size)
    caller.open_window().write_back()
    return _SUCCESS


@device_call
def flexio_dev_multi_window_copy_from_host(
    caller: Activation, entity: uint32, to: pointer, host: uint64, size: uint32
) -> uint32:
    if caller.card.release.flexio < (25, 10):
        message = "this FlexIO marks flexio_dev_window_copy_from_host as unsupported"
        caller.warn("window-copy-unsupported", message)
    if not _is_entity(caller, entity) or not host:
        return _FAILED
    caller.open_window().invalidate()
    caller.hart.copy(to, window_pointer(host), size)
    return _SUCCESS
