"""Verbs contexts and protection domains, and the bridges to libibverbs and to DOCA's devices."""

from __future__ import annotations

from doca_py._driver.interface import Handle
from doca_py._fake import ibverbs
from doca_py._fake.abi.functions import NetworkFunction
from doca_py._fake.abi.host_calls import HostCalls
from doca_py._fake.abi.objects import HostObject
from doca_py._fake.abi.status import require
from doca_py._fake.doca.core.buf import Buf
from doca_py._fake.doca.core.devices import Device, DeviceInfo
from doca_py._fake.hw.card import Card


class VerbsContext(HostObject):
    kind = "DOCA Verbs context"

    def __init__(self, ibv: ibverbs.VerbsContext, flags: int) -> None:
        require(not flags, "INVALID_VALUE", "there is an unknown flag")
        super().__init__(ibv.card, ibv)
        self.ibv = ibv


class VerbsDomain(HostObject):
    kind = "DOCA Verbs protection domain"

    def __init__(self, ibv: ibverbs.Domain, *parents: HostObject) -> None:
        super().__init__(ibv.card, ibv, *parents)
        self.ibv = ibv
        self._is_imported = not parents

    def destroy(self, status: str = "IN_USE") -> None:
        self.require_unused(status)
        if not self._is_imported:
            self.stop_depending_on(self.ibv)
            self.ibv.destroy(status)
        super().destroy(status)


def domain_of(device: Device) -> ibverbs.Domain:
    """Each open device has a domain of its own, unless it was opened from one."""
    if device.domain is None:
        device.domain = ibverbs.Domain(_open(device.card, device.info.function))
    return device.domain


def _open(card: Card, function: NetworkFunction) -> ibverbs.VerbsContext:
    return ibverbs.VerbsContext(ibverbs.VerbsDevice(card, function))


def _open_device(domain: ibverbs.Domain, parent: HostObject) -> Device:
    info = DeviceInfo(domain.card, domain.context.function)
    device = info.opened = Device(info)
    info.listed, device.references = False, 1
    device.depend_on(parent)
    device.domain = domain
    return device


class DomainCalls(HostCalls):
    doca_verbs_context_destroy = VerbsContext.method("destroy")
    doca_verbs_pd_destroy = VerbsDomain.method("destroy")
    doca_verbs_bridge_get_ibv_ctx = VerbsContext.getter("ibv")
    doca_verbs_bridge_verbs_pd_get_ibv_pd = VerbsDomain.getter("ibv")

    def doca_rdma_bridge_get_dev_pd(self, dev: Device) -> Handle:
        return domain_of(dev)

    def doca_rdma_bridge_open_dev_from_pd(self, pd: Handle) -> Handle:
        return _open_device(ibverbs.Domain.of(pd), pd)

    def doca_rdma_bridge_get_buf_mkey(self, buf: Buf, dev: Device) -> int:
        mmap = buf.mmap
        mmap.require_device(dev)
        return mmap.card.handles.export(mmap, mmap.process)

    def doca_verbs_context_create(self, info: DeviceInfo, flags: int) -> Handle:
        return VerbsContext(_open(info.card, info.function), flags)

    def doca_verbs_pd_create(self, verbs_context: VerbsContext) -> Handle:
        return VerbsDomain(ibverbs.Domain(verbs_context.ibv), verbs_context)

    def doca_verbs_pd_as_doca_dev(self, verbs_pd: VerbsDomain) -> Handle:
        return _open_device(verbs_pd.ibv, verbs_pd)

    def doca_verbs_bridge_verbs_context_import(self, ibv_ctx: Handle, flags: int) -> Handle:
        return VerbsContext(ibverbs.VerbsContext.of(ibv_ctx), flags)

    def doca_verbs_bridge_verbs_pd_import(self, pd: Handle) -> Handle:
        return VerbsDomain(ibverbs.Domain.of(pd))
