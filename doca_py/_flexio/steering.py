"""Steering rules, made of the direct rules of libmlx5."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import doca_py as dp
from doca_py import _arguments as arguments
from doca_py._core.owner import Child
from doca_py._core.resource import Stage
from doca_py._driver.interface import Handle
from doca_py._driver.match import MATCH_SIZE, OUTER_HEADERS, WIRE_VPORT
from doca_py._errors import ArgumentValueError, DocaError
from doca_py._flexio.steering_fields import Match, matches

_LOWEST_PRIORITY = 15
_MOST_FIELDS = 9


class Entry(Child):
    """One mask and value in the NIC. Equal rules share it, since two might duplicate a frame.

    `tir` is the receive queue's TIR, or None for an entry that sends frames to the wire.
    """

    _stage = Stage.QUEUE

    def __init__(
        self, queue: dp.ReceiveQueue | dp.SendQueue, priority: int, match: Match, tir: Handle
    ) -> None:
        process = queue._process
        super().__init__(process)
        self.match = match
        self.queue = None if tir is None else queue
        self._priority = priority
        self._verbs = process._verbs
        key, entries = (tir is None, priority, match), process._steering
        with self._creating(process, *([] if tir is None else [queue])):
            if tir is None:
                self._lead_to_wire()
            else:
                self._lead_to_queue(tir)
            entries[key] = self
            self._undo.append(lambda: entries.pop(key))

    def _lead_to_queue(self, tir: Handle) -> None:
        domain = self._domain("NIC_RX")
        table = self._table(domain, 0)
        self._rule(table, self._driver.mlx5dv_dr_action_create_dest_devx_tir, tir)
        self._sync(domain)

    def _lead_to_wire(self) -> None:
        """A root table cannot name the wire, so it leads to a second table that does."""
        driver = self._driver
        try:
            domain = self._domain("FDB")
            second = self._table(domain, 1)
        except DocaError as error:
            if error.name in ("ENOTSUP", "EOPNOTSUPP"):
                return  # NIC mode has no switch to program, and needs no rule
            raise
        root = self._table(domain, 0)
        self._rule(second, driver.mlx5dv_dr_action_create_dest_vport, domain, WIRE_VPORT)
        self._rule(root, driver.mlx5dv_dr_action_create_dest_table, second)
        self._sync(domain)

    def _domain(self, kind: str) -> Handle:
        driver = self._driver
        type = driver.constant(f"MLX5DV_DR_DOMAIN_TYPE_{kind}")
        return self._own(
            driver.mlx5dv_dr_domain_create(self._verbs, type), "mlx5dv_dr_domain_destroy"
        )

    def _table(self, domain: Handle, level: int) -> Handle:
        table = self._driver.mlx5dv_dr_table_create(domain, level)
        return self._own(table, "mlx5dv_dr_table_destroy")

    def _rule(self, table: Handle, create_action: Callable[..., Handle], *target: Any) -> None:
        driver = self._driver
        mask, value = (number.to_bytes(MATCH_SIZE, "big") for number in self.match)
        matcher = driver.mlx5dv_dr_matcher_create(table, self._priority, OUTER_HEADERS, mask)
        self._own(matcher, "mlx5dv_dr_matcher_destroy")
        action = self._own(create_action(*target), "mlx5dv_dr_action_destroy")
        self._own(driver.mlx5dv_dr_rule_create(matcher, value, [action]), "mlx5dv_dr_rule_destroy")

    def _sync(self, domain: Handle) -> None:
        driver = self._driver
        flags = sum(driver.constant(f"MLX5DV_DR_DOMAIN_SYNC_FLAGS_{each}") for each in ("SW", "HW"))
        driver.mlx5dv_dr_domain_sync(domain, flags)


class SteeringRule(Child):
    """While it is open, it leads frames to a receive queue, or from send queues to the wire."""

    _stage = Stage.QUEUE

    def __init__(
        self,
        queue: dp.ReceiveQueue | dp.SendQueue,
        tir: Handle,
        priority: int | None,
        fields: dict[str, Any],
    ) -> None:
        process = queue._process
        super().__init__(process)
        self._fields = fields = {name: each for name, each in fields.items() if each is not None}
        self._entries: list[Entry] = []
        wanted = matches(fields)
        if priority is None:
            priority = _MOST_FIELDS - len(fields)
        priority = arguments.integer(priority, "priority", 0, _LOWEST_PRIORITY)
        try:
            with self._creating(process, queue):
                for match in wanted:
                    entry = process._steering.get((tir is None, priority, match))
                    if entry is not None and entry.queue not in (None, queue):
                        raise ArgumentValueError(
                            f"another rule of this priority leads the same frames to {entry.queue}"
                        )
                    self._entries.append(entry or Entry(queue, priority, match, tir))
                    self._depend_on(self._entries[-1])
        except BaseException:
            self._close_entries([])
            raise
        if tir is None:
            process._device._transmit_matches.update(wanted)

    def _summary(self) -> str:
        return ", ".join(f"{name}={value!r}" for name, value in self._fields.items())

    def _close(self, problems: list[str]) -> bool:
        return super()._close(problems) and self._close_entries(problems)

    def _close_entries(self, problems: list[str]) -> bool:
        entries, self._entries = self._entries, []
        return all(entry._close(problems) for entry in entries[::-1] if not entry._dependents)
