"""Generates docs/findings.md from the catalogue: `python -m tests.fake.report.findings_page`."""

# Rows of Markdown tables cannot be wrapped.
# ruff: noqa: E501

from pathlib import Path

from doca_py._fake.report.catalogue import TOPICS

PAGE = Path(__file__).parents[3] / "docs" / "findings.md"

INTRODUCTION = """\
# Findings

Where a card hangs, returns stale data or dies, the fake reports a finding: the cause, the C line
and the cure. `python -m tests.fake.report.findings_page` generates this page from the code.

```python
import doca_py as dp

program = dp.Program.from_source(
    \"\"\"
    #include <doca_dpa_dev.h>

    __dpa_rpc__ uint64_t last(uint64_t array, uint64_t count) { return ((uint32_t *)array)[count]; }
    \"\"\"
)

with dp.open("fake") as device, device.context(program) as ctx:
    try:
        ctx.rpc("last", ctx.to_device(bytes(64)), 16)
    except dp.KernelFault as fault:
        print(fault)  # ... ending 4 bytes past a 64-byte buffer allocated at ... [out-of-bounds]

assert [(finding.code, finding.line) for finding in device.findings] == [("out-of-bounds", 4)]
```

| Severity | Effect |
|---|---|
| error | The context or process dies, as on a card. The next wait or call raises `KernelFault`. |
| warning | The program goes on. A `DpaWarning` is issued when a wait ends, or when the device closes. |

A `Finding` has `code`, `severity`, `message`, `file`, `line`, `hint` (the cure), `details` (the
thread and the backtrace) and `count`. It is reported once for each place, and counted after that.
`device.findings` lists them all, also after closing. Some warnings are looked for only when a wait
fails, and then come in `WaitTimeout.findings`, with the likeliest cause first.

| To | Use |
|---|---|
| Add the warnings marked *all* | `dp.open("fake", checks="all")` |
| Choose warnings | `checks=["default", "data-race"]`, or `checks="none"`. Errors are always on. |
| Silence a warning | `device.silence("data-race", file="ring.c", line=40)`; the place is optional |
| Silence it from the start | `dp.open("fake", silence=["data-race:ring.c:40"])` |

No rule has been checked against a card by this project. Each names its evidence: **documented** in
NVIDIA's headers or guides, **observed** in NVIDIA's compiled code, **reported** by others from the
field, or **assumed** by us.

## "My thread never runs"

| Cause | Finding |
|---|---|
| Nothing woke it: `run()` executes nothing | `thread-never-woken` |
| The program's attributes lack `Generating_Empty_CQE` | `notify-disabled` |
| It belongs to an extended context that the notifier did not select | `device-not-set` |
| The steps were out of order | `thread-not-run`, `thread-run-early` |
| The handle is wrong, or cut to 32 bits | `bad-handle` |
| It has already finished | `thread-finished`, `thread-returned` |
| Its completion queue was not re-armed | `completion-not-armed` |
| The copy that should wake it is held back | `ops-not-flushed`, `ops-not-reported` |
| The host stored a flag, and sent no notification | `store-wakes-nothing` |
| It expects to go on after a reschedule | `code-after-reschedule` |
| Others hold every execution unit | `eu-starved` |
| It ran, or would have, unseen | `log-suppressed`, `heap-no-writeback`, `thread-abandoned` |

## "My kernel never ends"

| Cause | Finding |
|---|---|
| A lock is never released | `lock-not-released` |
| A lock was never zeroed | `lock-not-initialised` |
| A rank returned before a barrier | `rank-left-barrier` |
| It waits on a flag that is not `volatile` | `endless-loop` |
| It is queued behind a launch that waits | `launch-blocked` |

## "Neither side sees the other's writes"

| Cause | Finding |
|---|---|
| No write-back after the stores, or no invalidate inside the loop | `window-no-writeback`, `window-stale-read` |
| A memory fence stands where a window fence should | `window-wrong-fence` |
| The window is not configured in this activation | `window-not-configured`, `window-config-failed` |
| The entity or the key is another's | `window-entity`, `window-bad-key`, `window-switched` |
| Both sides write one 64-byte line | `window-line-shared`, `window-unaligned` |
"""


def row(rule):
    severity = rule.severity if rule.default else f"{rule.severity}, *all*"
    sentences = [f"{text[0].upper()}{text[1:]}." for text in (rule.cure, rule.evidence)]
    cells = [f"`{rule.code}`", severity, rule.meaning, *sentences]
    return "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |"


def render():
    lines = [INTRODUCTION.rstrip()]
    for topic, rules in TOPICS.items():
        lines += ["", f"## {topic}", "", "| Code | Severity | Meaning | Cure | Evidence |"]
        lines += ["|---|---|---|---|---|", *map(row, rules)]
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    PAGE.write_text(render())
