"""`doca-py probe`, with no card and through the test SDK."""

import json
import re
from pathlib import Path

import pytest
from click.testing import CliRunner

from doca_py._cli.main import main

FAULT = "kernel fault"
BY_CPU, BY_DPA = (f"three adds of 5, subscribed by the {side}" for side in ("cpu", "dpa"))

# As docs/not-modelled.md, docs/fake.md, docs/flexio.md and docs/rdma.md describe the fake.
DOCUMENTED = {
    "notify-merge": {"further wakes": 1},
    "activation-merge": {"further wakes": 1},
    "notify-before-run": {"wakes after run": 0, "a later notification": "ok"},
    "completion-before-run": {"wakes before run": 0, "wakes after run": 1},
    "thread-return": {"wakes": FAULT},
    "handler-return": {"activations": FAULT},
    "rearm-with-unread": {"wakes by both, with no arming between": 1, "wakes by arming": 1},
    "ops-overflow": {"posting": FAULT},
    "completion-overflow": {"elements": FAULT},
    "queue-limits": {"completion": 65536},
    "hash-table-overflow": {"found of 4 keys in 4": 4, "found of 16 keys in 4": FAULT},
    "report-batch": {"elements": ["SEND"]},
    "copy-data": {"host to heap": "right", "heap to host": "right"},
    "queue-order": {"elements of two copies behind it": [], "copied on from there": [2]},
    "doorbell": {"wakes before the ring": 0, "wakes after it": 1},
    "launch-threshold": {"starts below it": False, "starts at it": True},
    "launch-order": {"overtakes a held one": False, "overtakes a running one": True},
    "launch-chain": {"overtaken with as many threads": True, "overtaken with more threads": False},
    "behind-held-launch": {"an RPC loads": 7, "a read": "ok", "it fills its destination": False},
    "doorbell-in-host-memory": {"wakes before the ring": 0, "wakes after it": 1},
    "event-add-in-thread": {BY_CPU: 15},
    "event-add-in-rpc": {BY_CPU: 15},
    "event-set-during-rpc": {"the RPC's result of 1": 1, "the value": 7},
    "long-event-wait": {"130 s": "ok"},
    "flexio-version": {"doca_dpa_start": "DOCA_ERROR_DRIVER"},
    "double-start": {"doca_dpa_start": "ok", "doca_mmap_start": "DOCA_ERROR_NOT_PERMITTED"},
    "double-free": {"the second free": "DOCA_ERROR_DRIVER"},
    "empty-copy": {"elements": []},
    "calls-when-fatal": {"doca_sync_event_get": "ok", "doca_dpa_rpc": "DOCA_ERROR_BAD_STATE"},
    "heap-size": {"MiB": 1024},
    "clocks": {"cycles for each tick": 1800},
    "stack-overflow": {"6 KiB": 6, "9 KiB": FAULT, "process status": 1},
    "watchdog": {"90 s": "ok", "130 s": FAULT},
    "rpc-time-limit": {"DOCA": 1, "FlexIO": "no answer"},
    "window-store": {"seen before": False, "seen after": True},
    "window-load": {"seen before": False, "stale loads after, of 8": 0},
    "window-whole-line": {"the device's store lands": True, "the host's store survives": True},
    "window-invalidate-dirty": {"flushed": False, "kept": True},
    "window-exit": {"a reschedule does": False, "an RPC's return does": True},
    "window-bad-key": {"a load of 1": FAULT},
    "rdma-refused": {"the bad write": ["SEND_ERR"], "a good write afterwards": ["SEND_ERR"]},
    "rdma-signal": {"set 7 with RDMA_WRITE": [7, "SEND"], "add 7 with RDMA_WRITE": [0, "SEND_ERR"]},
    "comch-limits": {"longest message": 96, "both sides on the DPA": "DOCA_ERROR_NOT_SUPPORTED"},
    "comch-no-credit": {"a send": "no answer", "a send after one credit": "ok"},
    "comch-credit-order": {"a send after a credit with no free slot": "no answer"},
    "comch-no-receive": {"messages of 3, with 2 receives": [0, 1]},
    "comch-long-message": {"96 bytes": 96, "33 bytes to a queue of 32": "no answer"},
    "comch-copy-limits": {"8192 bytes": "right", "8320 bytes": "right"},
    "pci-export-closed": {"the copy": "no answer", "elements": []},
    "verbs-creation": {"with a domain": "ok", "with none": "DOCA_ERROR_INVALID_VALUE"},
    "verbs-errors": {"no receive": ["SEND_ERR 0, syndrome 0x16", "SEND_ERR 1, syndrome 0x5"]},
    "cq-arm-with-unread": {"after arming behind it": 2, "after arming past it": 2},
    "oversized-frame": {"entries": ["WQE 0: syndrome 1", "WQE 1: opcode 2"], "lengths": [0, 60]},
    "sq-errors": {"mode 1": ["WQE 0: syndrome 4"]},
    "transmit-rule": {"on the wire with one": 1, "received by its own port": 0},
    "notify-attributes": {"with it off": False, "with no blob": True},
    "trace-buffer": {"one, unflushed": False, "at a flush": True, "1500, unflushed": True},
    "floating-point": {"4 times 1.5": "does not build"},
}

# What NVIDIA's libraries do not provide for, and the only probes that may do it.
ASKED_BY = {
    "launch-blocked": {"launch-order", "launch-chain"},
    "read-behind-launch": {"behind-held-launch"},
    "wrong-caller": {"rank-in-rpc"},
    "window-switched": {"external-pointer-switch", "external-pointer-after-event"},
    "thread-returned": {"thread-return", "handler-return"},
}


@pytest.fixture
def path(tmp_path):
    return tmp_path / "report.json"


def read(path):
    report = json.loads(path.read_text())
    return report, {entry["name"]: entry for entry in report["probes"]}


def listed():
    """Each probe's risk."""
    lines = CliRunner().invoke(main, ["probe", "--list"]).output.splitlines()
    return dict(re.fullmatch(r"(\S+) +(\S+) +\S.*\?", line).groups() for line in lines)


@pytest.mark.timeout(900)
def test_with_no_card_every_probe_gives_the_answer_that_the_manual_gives(no_card, path):
    result = no_card("probe", "--risk", "wedges-card", "--json", path)
    report, probes = read(path)
    assert result.returncode == 0, result.stderr
    assert result.stdout.startswith("There is no card here")
    assert "the second free: DOCA_ERROR_DRIVER" in result.stdout
    assert (report["version"], report["card"], report["complete"]) == (1, None, True)
    assert list(probes) == list(listed())
    assert [
        p for p in probes.values() if p["verdict"] != "fake-only" or not p["fake"]["facts"]
    ] == []
    for name, facts in DOCUMENTED.items():
        assert {key: probes[name]["fake"]["facts"].get(key) for key in facts} == facts, name
    for code, names in ASKED_BY.items():
        assert {n for n, p in probes.items() if f"finding: {code}" in p["fake"]["remarks"]} == names


def test_on_the_oldest_release_only_the_probes_of_that_add_to_the_hosts_events(
    no_card, path, monkeypatch
):
    monkeypatch.setenv("DOCA_PY_RELEASE", "2.10")
    asking = "event-add-in-thread", "event-add-in-rpc"
    others = "event-roles", "event-reset", "device-set-on-base", "doorbell", "notify-attributes"
    no_card("probe", "--risk", "kills-context", "--json", path, *asking, *others)
    _, probes = read(path)
    for name in asking:
        assert probes[name]["fake"]["facts"] == {BY_DPA: 15, BY_CPU: FAULT}
    for name in others:
        assert probes[name]["verdict"] == "fake-only"
        assert FAULT not in probes[name]["fake"]["facts"].values()


def test_the_fake_stands_for_the_cards_release(card, path):
    card("probe", "--risk", "kills-context", "--json", path, "event-add-in-rpc", variant="2.10")
    assert read(path)[1]["event-add-in-rpc"]["fake"]["facts"][BY_CPU] == FAULT


def test_rdma_probes_use_the_second_function_that_is_named(card, path):
    names = "rdma-atomic-add", "rdma-signal"
    card("probe", "--risk", "kills-context", "--json", path, "--rdma-device", "mlx5_2", *names)
    report, probes = read(path)
    assert (report["rdma_device"], [probes[name]["verdict"] for name in names]) == (
        "mlx5_2",
        ["same", "same"],
    )
    result = card("probe", "rdma-atomic-add", DOCA_PY_RDMA_DEVICE="mlx5_77")
    assert re.search("on the card: failed: .*mlx5_77", result.stdout)


def test_a_probe_sends_frames_only_on_an_interface_that_is_named(card, path):
    for options, verdict in [([], "fake-only"), (["--wire", "test-sdk-port"], "same")]:
        card("probe", "--json", path, *options, "receive-cqe", DOCA_PY_WIRE=None)
        assert read(path)[1]["receive-cqe"]["verdict"] == verdict


def test_the_manual_names_every_probe_under_its_risk():
    page = (Path(__file__).parents[2] / "docs" / "probes.md").read_text()
    table = page.partition("| Topic | `safe` | `kills-context` | `wedges-card` |")[2]
    named = {}
    for row in table.partition("\n\n")[0].splitlines()[2:]:
        risks = ("safe", "kills-context", "wedges-card")
        for risk, cell in zip(risks, row.split("|")[2:-1], strict=True):
            named |= dict.fromkeys(re.findall(r"`(.+?)`", cell), risk)
    assert named == listed()


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (["notify-marge"], "Did you mean notify-merge?"),
        (["[bold]"], "no probe is called '[bold]'"),
        (["limits", "double-free"], "double-free runs only with --risk kills-context"),
        (["--risk", "kills-context", "watchdog"], "watchdog runs only with --risk wedges-card"),
        (["--timeout", "nan"], "--timeout"),
        (["--timeout", "0"], "--timeout"),
    ],
)
def test_bad_requests_are_refused_before_anything_runs(arguments, complaint):
    result = CliRunner().invoke(main, ["probe", *arguments])
    assert result.exit_code != 0
    assert complaint in result.output


def test_asking_for_a_card_that_is_not_there_fails_and_keeps_an_old_report(no_card, path):
    path.write_text("earlier")
    result = no_card("probe", "--backend", "native", "--json", path)
    assert (result.returncode, result.stdout, path.read_text()) == (1, "", "earlier")
    assert "doca-py doctor" in result.stderr


def test_a_report_that_cannot_be_written_stops_the_run_at_once(no_card, tmp_path):
    result = no_card("probe", "--json", tmp_path / "missing" / "report.json")
    assert (result.returncode, result.stdout) == (1, "")
    assert "cannot write" in result.stderr


def test_a_sample_agrees_on_a_card_that_is_the_fake_behind_the_sdk(card, path):
    sample = "limits doorbell copy-data window-whole-line rdma-atomic-add log-format null-pointer"
    result = card("probe", "--risk", "kills-context", "--json", path, *sample.split())
    report, probes = read(path)
    assert result.returncode == 0, result.stderr
    assert {name: p["verdict"] for name, p in probes.items()} == dict.fromkeys(
        sample.split(), "same"
    )
    assert (report["card"]["backend"], report["card"]["model"]) == ("native", "BlueField-3")
    assert report["card"]["doca_version"].startswith("3.6")
    assert any(name.startswith("libdoca_dpa.so") for name in report["card"]["libraries"])
    assert "BlueField-3 (mlx5_0" in result.stdout


def test_a_difference_is_printed_and_a_crash_or_a_hang_is_one_probes_outcome(card, path):
    names = "queue-sizes", "copy-data", "log-format"
    quirks = "unrounded,crashing,hanging"
    result = card("probe", "--timeout", 12, "--json", path, *names, quirks=quirks)
    report, probes = read(path)
    assert (result.returncode, report["complete"]) == (0, True), result.stderr
    assert "differs    queue-sizes" in result.stdout
    assert "a completion of 5: card 5, fake 8" in result.stdout
    assert "on the card: crashed: Aborted" in result.stdout
    assert [probes[name]["card"]["status"] for name in names] == ["crashed", "hung", "completed"]
    assert probes["queue-sizes"]["card"]["facts"] == {"a completion of 5": 5}


def test_ctrl_c_keeps_what_was_learnt(card, path, ctrl_c):
    result = card("probe", "--json", path, "limits", "imported-mmap", quirks="interrupted")
    report, probes = read(path)
    assert result.returncode == 130
    assert (list(probes), report["not_run"], report["complete"]) == (
        ["limits"],
        ["imported-mmap"],
        False,
    )


def test_a_lost_card_ends_the_run_and_names_the_probe(card, path):
    names = "double-free", "null-pointer"
    result = card("probe", "--risk", "kills-context", "--json", path, *names, quirks="dying")
    report, probes = read(path)
    assert result.returncode == 1
    assert "stopped answering after double-free" in result.stderr
    assert "DOCA_ERROR_DRIVER" in report["card_lost"]
    assert (list(probes), report["not_run"]) == (["double-free"], ["null-pointer"])


def test_by_default_only_safe_probes_are_planned(card, path, tmp_path):
    (tmp_path / "dead").touch()
    result = card("probe", "--json", path, quirks="dying")
    report, _ = read(path)
    assert result.returncode == 1
    assert "cannot run the probes' kernels" in report["card_lost"]
    assert report["not_run"] == [name for name, risk in listed().items() if risk == "safe"]
