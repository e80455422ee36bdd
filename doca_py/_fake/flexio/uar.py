"""UARs and outboxes: the pages through which a process rings doorbells."""

from __future__ import annotations

from doca_py._driver.constants import CONSTANTS
from doca_py._driver.interface import Attributes, Handle
from doca_py._fake.abi.device_calls import device_call, pointer, uint16, uint32
from doca_py._fake.abi.host_calls import HostCalls
from doca_py._fake.abi.objects import HostObject
from doca_py._fake.abi.status import given, require
from doca_py._fake.flexio.process import FlexioProcess
from doca_py._fake.hw.activation import Activation


class Uar(HostObject):
    """The one that a process has of its own does not keep that process from being destroyed."""

    kind = "UAR"

    def __init__(self, owner: FlexioProcess, *, is_default: bool = False) -> None:
        super().__init__(owner.card, *([] if is_default else [owner]))
        self.owner = owner
        self.is_default = is_default
        owner.numbered[Uar, self.number] = self


class Outbox(HostObject):
    kind = "outbox"

    def __init__(self, owner: FlexioProcess, uar: Uar) -> None:
        super().__init__(owner.card, owner, uar)
        self.uar = uar
        owner.numbered[Outbox, self.number] = self


def uar_with_id(owner: FlexioProcess, attributes: Attributes) -> Uar:
    number = attributes.get("uar_id", 0)
    uar = owner.find(Uar, number)
    require(uar, "INVALID_VALUE", f"uar_id is {number}; take it from flexio_uar_get_id")
    return Uar.of(uar)


class UarCalls(HostCalls):
    flexio_uar_get_id = Uar.getter("number")
    flexio_outbox_get_uar = Outbox.getter("uar")
    flexio_outbox_get_id = Outbox.getter("number")
    flexio_outbox_destroy = Outbox.destructor()
    flexio_uar_create = Uar.constructor()

    def flexio_uar_destroy(self, uar: Handle) -> None:
        if uar is not None:
            require(not Uar.of(uar).is_default, "BAD_STATE", f"{uar} belongs to {uar.owner}")
            uar.destroy()

    def flexio_process_get_uar(self, owner: FlexioProcess) -> Handle:
        owner.uar = owner.uar or Uar(owner, is_default=True)
        return owner.uar

    def flexio_outbox_create(self, process: FlexioProcess, fattr: Attributes | None) -> Handle:
        return Outbox(process, Uar.of(given(fattr).get("uar")))


@device_call
def flexio_dev_outbox_config(caller: Activation, thread: pointer, outbox: uint16) -> uint32:
    """Every outbox reaches every queue of its process here."""
    owner = caller.process.owner
    exists = isinstance(owner, FlexioProcess) and owner.find(Outbox, outbox)
    caller.no_effect()
    return CONSTANTS["FLEXIO_DEV_STATUS_SUCCESS" if exists else "FLEXIO_DEV_STATUS_FAILED"]


@device_call
def flexio_dev_outbox_config_fast(caller: Activation, thread: pointer, outbox: uint16) -> None:
    caller.no_effect()
