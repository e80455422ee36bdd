"""`doca-py bench`, with no card and through the test SDK."""

import csv
import json
import os
import pty

import pytest
from click.testing import CliRunner

from doca_py._cli.main import main

QUICK = "bench", "--seconds", "0.001"
LATENCIES = ["rpc", "flexio-call", "launch", "event-set"]
SWEPT = "copy-to-device copy-to-host stream-to-device stream-to-host window-read window-write"


def check_whole_sweep(result):
    assert (result.returncode, result.stderr) == (0, "")
    report = json.loads(result.stdout)
    rows = report["results"]
    swept = [(name, size) for name in SWEPT.split() for size in (64, 2048)]
    assert [(row["benchmark"], row["bytes"]) for row in rows] == [
        *((name, None) for name in LATENCIES),
        *swept,
    ]
    for row in rows:
        assert 0 < row["min_us"] <= row["median_us"] <= row["max_us"]
        bandwidth = row["bytes"] and pytest.approx(row["bytes"] / row["median_us"], 0.01, 0.001)
        assert row["mb_per_s"] == bandwidth
    assert (report["version"], report["failures"]) == (1, [])
    return report


def test_the_fakes_json_says_that_it_is_not_a_card(no_card):
    report = check_whole_sweep(no_card(*QUICK, "--sizes", "2 KiB,64,", "--format", "json"))
    assert "not a card's" in report["note"]


def test_a_cards_json_has_its_versions(card):
    report = check_whole_sweep(card(*QUICK, "--sizes", "64,2k", "--format", "json"))
    assert (report["note"], report["device"]["backend"]) == (None, "native")
    assert report["device"]["doca_version"].startswith("3.6")


def test_every_row_of_the_fakes_csv_says_so_too(no_card):
    # Above 2 MiB, a window takes several RPCs.
    result = no_card(*QUICK, "--sizes", 2**21 + 64, "--format", "csv", "rpc", "window-write")
    rows = list(csv.DictReader(result.stdout.splitlines()))
    assert [(row["benchmark"], row["bytes"]) for row in rows] == [
        ("rpc", ""),
        ("window-write", "2097216"),
    ]
    assert all("not a card's" in row["note"] and row["version"] == "1" for row in rows)


def test_the_table_says_so_and_a_terminal_gets_a_progress_bar(no_card, monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    screen, terminal = pty.openpty()
    result = no_card(*QUICK, "--sizes", "1K", "rpc", "copy-to-host", stderr=terminal)
    os.write(terminal, b"the end")
    shown = b""
    while not shown.endswith(b"the end"):
        shown += os.read(screen, 65536)
    os.close(screen)
    os.close(terminal)
    assert b"copy-to-host 1 KiB" in shown
    assert b"1/2" in shown
    assert "not a card's" in result.stdout.splitlines()[0]
    assert result.stdout.splitlines()[-1].split()[:3] == ["copy-to-host", "1", "KiB"]


def test_wrong_data_gets_no_figure_and_the_other_rows_are_kept(card):
    result = card(*QUICK, "--sizes", 64, "--format", "json", "copy-to-host", "rpc", quirks="lazy")
    assert result.returncode == 1
    assert "copy-to-host 64 B: a copy moved wrong data" in result.stderr
    assert [row["benchmark"] for row in json.loads(result.stdout)["results"]] == ["rpc"]


@pytest.mark.parametrize("sizes", ["", "0", "100", "-64", "1T", "1G", "1e3", "64,,128"])
def test_bad_sizes_are_refused(sizes):
    result = CliRunner().invoke(main, ["bench", f"--sizes={sizes}"])
    assert result.exit_code == 2
    assert "--sizes" in result.output
