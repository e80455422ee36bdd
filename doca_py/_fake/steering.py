"""The direct rules of libmlx5: domains, tables, matchers, actions and rules."""

from __future__ import annotations

from collections.abc import Sequence

from doca_py._driver.constants import CONSTANTS
from doca_py._driver.interface import Handle
from doca_py._driver.match import MATCH_SIZE, OUTER_HEADERS, WIRE_VPORT
from doca_py._fake.abi.host_calls import HostCalls
from doca_py._fake.abi.objects import HostObject
from doca_py._fake.abi.status import require
from doca_py._fake.hw.card import Card
from doca_py._fake.hw.net.flow import MISS, FlowTable, Verdict
from doca_py._fake.hw.net.port import Port, Receiver, port_of
from doca_py._fake.ibverbs import VerbsContext

_RECEIVE = CONSTANTS["MLX5DV_DR_DOMAIN_TYPE_NIC_RX"]
_TRANSMIT = CONSTANTS["MLX5DV_DR_DOMAIN_TYPE_NIC_TX"]
_SWITCH = CONSTANTS["MLX5DV_DR_DOMAIN_TYPE_FDB"]
_CHECK_BITS = 0x0F << 8 * (MATCH_SIZE - 1 - 26)
"""Where a mask asks for the results of the checksums."""


class Tir(HostObject):
    """What a rule names to reach a receive queue."""

    kind = "TIR"

    def __init__(self, port: Port, queue: Receiver) -> None:
        super().__init__(port.card)
        self.port = port
        self.queue = queue


class SteeringDomain(HostObject):
    kind = "steering domain"

    def __init__(self, verbs: VerbsContext, type: int) -> None:
        port = port_of(verbs.card, verbs.function.pci_address)
        roots = {
            _RECEIVE: port.receive_table,
            _TRANSMIT: port.transmit_table,
            _SWITCH: port.switch_table,
        }
        require(type in roots, "EINVAL", f"there is no domain type {type}")
        super().__init__(verbs.card, verbs)
        self.port = port
        self.type = type
        self.root = roots[type]

    def require_software_steering(self) -> None:
        is_managed = self.type != _SWITCH or self.card.options.mode != "nic"
        require(is_managed, "ENOTSUP", "a card in NIC mode has no switch to program")


class Table(HostObject):
    """Every table of level 0 is the port's one root table of that type."""

    kind = "steering table"

    def __init__(self, domain: SteeringDomain, level: int) -> None:
        super().__init__(domain.card, domain)
        self.domain = domain
        self.level = level
        self.flows = FlowTable() if level else domain.root


class Matcher(HostObject):
    kind = "matcher"

    def __init__(self, table: Table, priority: int, mask: int) -> None:
        super().__init__(table.card, table)
        self.table = table
        self.priority = priority
        self.mask = mask


class Action(HostObject):
    """With no `verdict` it only tags a frame."""

    kind = "steering action"

    def __init__(
        self, card: Card, verdict: Verdict | None, target: HostObject | None = None, tag: int = 0
    ) -> None:
        super().__init__(card, *([target] if target else []))
        self.verdict = verdict
        self.target = target
        self.tag = tag

    def check_place(self, table: Table) -> None:
        domain, target = table.domain, self.target
        if self.verdict is None or isinstance(target, Tir):
            require(domain.type == _RECEIVE, "EINVAL", f"{self} needs a NIC_RX domain")
        if isinstance(target, Tir):
            require(target.port is domain.port, "EINVAL", f"{target} is on another port")
        elif isinstance(target, Table):
            require(target.domain is domain, "EINVAL", f"{target} is in another domain")
            require(target.level > table.level, "EINVAL", f"{target} is not of a higher level")
        elif target is not None:
            require(target is domain, "EINVAL", f"{self} is for another domain")
            require(table.level, "ENOTSUP", "a root table refuses a vport; lead to a table first")


class SteeringRule(HostObject):
    kind = "steering rule"

    def __init__(self, matcher: Matcher, value: int, actions: list[Action]) -> None:
        require(not value & ~matcher.mask, "EINVAL", "the value sets bits that the mask does not")
        for action in actions:
            action.check_place(matcher.table)
        verdicts = [action.verdict for action in actions if action.verdict is not None]
        require(len(verdicts) < 2, "ENOTSUP", "the fake models one destination for each rule")
        super().__init__(matcher.card, matcher, *actions)
        tag = max((action.tag for action in actions), default=0)
        verdict = (verdicts[0] if verdicts else MISS)._replace(tag=tag)
        self._table = matcher.table
        self._entry = matcher.priority, matcher.mask, value, verdict
        self._table.domain.port.settle()
        self._table.flows.add(*self._entry)

    def destroy(self, status: str = "IN_USE") -> None:
        super().destroy(status)
        self._table.domain.port.settle()
        self._table.flows.remove(*self._entry)


def _match_bits(data: bytes) -> int:
    require(not len(data) % 4, "EINVAL", f"match_sz is {len(data)}, and no multiple of 4")
    require(not any(data[MATCH_SIZE:]), "ENOTSUP", "the fake matches only the outer headers")
    return int.from_bytes(bytes(data[:MATCH_SIZE]).ljust(MATCH_SIZE, b"\0"), "big")


class SteeringCalls(HostCalls):
    mlx5dv_dr_domain_destroy = SteeringDomain.method("destroy")
    mlx5dv_dr_table_destroy = Table.method("destroy")
    mlx5dv_dr_matcher_destroy = Matcher.method("destroy")
    mlx5dv_dr_rule_destroy = SteeringRule.method("destroy")
    mlx5dv_dr_action_destroy = Action.method("destroy")
    mlx5dv_dr_domain_create = SteeringDomain.constructor()

    def mlx5dv_dr_domain_sync(self, domain: SteeringDomain, flags: int) -> None:
        """Rules take effect at once here."""

    def mlx5dv_dr_table_create(self, domain: Handle, level: int) -> Handle:
        if level:
            SteeringDomain.of(domain).require_software_steering()
        return Table(SteeringDomain.of(domain), level)

    def mlx5dv_dr_matcher_create(
        self, table: Handle, priority: int, match_criteria_enable: int, mask: bytes
    ) -> Handle:
        bits = _match_bits(mask)
        is_modelled = match_criteria_enable in (0, OUTER_HEADERS) and not bits & _CHECK_BITS
        require(is_modelled, "ENOTSUP", "the fake matches only the fields of the outer headers")
        return Matcher(Table.of(table), priority, bits if match_criteria_enable else 0)

    def mlx5dv_dr_rule_create(
        self, matcher: Matcher, value: bytes, actions: Sequence[Handle]
    ) -> Handle:
        return SteeringRule(matcher, _match_bits(value), list(map(Action.of, actions)))

    def mlx5dv_dr_action_create_dest_devx_tir(self, tir: Tir) -> Handle:
        return Action(self._card, Verdict("queue", tir.queue), tir)

    def mlx5dv_dr_action_create_dest_table(self, table: Table) -> Handle:
        require(table.level, "EINVAL", "a root table cannot be a destination")
        return Action(self._card, Verdict("table", table.flows), table)

    def mlx5dv_dr_action_create_dest_vport(self, switch: SteeringDomain, vport: int) -> Handle:
        require(switch.type == _SWITCH, "ENOTSUP", "a vport needs an FDB domain")
        switch.require_software_steering()
        return Action(self._card, Verdict("wire" if vport == WIRE_VPORT else "vport"), switch)

    def mlx5dv_dr_action_create_drop(self) -> Handle:
        return Action(self._card, Verdict("drop"))

    def mlx5dv_dr_action_create_default_miss(self) -> Handle:
        return Action(self._card, MISS)

    def mlx5dv_dr_action_create_tag(self, tag_value: int) -> Handle:
        return Action(self._card, None, tag=tag_value & 0xFF_FFFF)
