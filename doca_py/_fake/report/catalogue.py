"""Every finding code. The page of findings is generated from it."""

from __future__ import annotations

from doca_py._errors import ArgumentValueError
from doca_py._fake.report.rule import Rule
from doca_py._fake.report.rules import memory, rdma, threads, windows

TOPICS: dict[str, tuple[Rule, ...]] = {
    "Memory and the processor": memory.RULES,
    "Threads, queues and handles": threads.RULES,
    "Windows and FlexIO": windows.RULES,
    "RDMA and hash tables": rdma.RULES,
}
RULES = {rule.code: rule for rules in TOPICS.values() for rule in rules}


def rule_of(code: str, expected: str = "a finding code") -> Rule:
    if not isinstance(code, str) or code not in RULES:
        raise ArgumentValueError(
            f"{code!r} is not {expected}; the codes are {', '.join(sorted(RULES))}"
        )
    return RULES[code]
