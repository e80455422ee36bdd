"""Every finding code. The page of findings is generated from it."""

from __future__ import annotations

from doca_py._errors import ArgumentValueError
from doca_py._fake.report.rule import Rule
from doca_py._fake.report.rules import (
    hangs,
    hosts,
    memory,
    messages,
    packets,
    rdma,
    threads,
    windows,
)

TOPICS: dict[str, tuple[Rule, ...]] = {
    "Memory and the processor": memory.RULES,
    "Threads, queues and handles": threads.RULES,
    "Hangs, and work that is left at close": hangs.RULES,
    "Windows and FlexIO": windows.RULES,
    "Packets": packets.RULES,
    "RDMA, verbs and hash tables": rdma.RULES,
    "Message queues and host memory": messages.RULES,
    "C hosts": hosts.RULES,
}
RULES = {rule.code: rule for rules in TOPICS.values() for rule in rules}

SYMPTOMS = frozenset(
    ("thread-never-woken", "store-wakes-nothing", "window-no-writeback", "window-wrong-fence")
)
"""These follow from many causes, so a failed wait looks for them only if it finds no other."""


def rule_of(code: str, expected: str = "a finding code") -> Rule:
    if not isinstance(code, str) or code not in RULES:
        raise ArgumentValueError(
            f"{code!r} is not {expected}; the codes are {', '.join(sorted(RULES))}"
        )
    return RULES[code]
