"""C hosts on a script's own fake."""

import signal
import subprocess
import sys

import pytest

import doca_py as dp
from tests.fake.capi.support import HERE, is_running, line_of


@pytest.mark.parametrize("name", ["memory", "neighbour", "forks", "sparse"])
def test_registered_memory_is_shared_and_its_neighbours_are_unharmed(device, host, name):
    result = device.run([host, name])
    assert (result.returncode, result.stderr) == (0, "")


def test_arguments_arrive_by_the_kernels_own_types(device, host):
    assert int(device.run([host, "arguments"]).stdout) == -3 + 2 * 2**40 + 60000 + 1000 + 20000


def test_flexio_prints_in_order_and_has_its_own_version(device, host):
    device.context()  # which sets another version of FlexIO, for this process
    result = device.run([host, "flexio"])
    assert (result.stdout, result.stderr) == ("mlx5_0\nhello 5\nreturned 5\n", "")


def test_two_programs_reach_each_other(device, host):
    result = device.run(["sh", "-c", '"$0" offer | "$0" copy', host])
    assert (result.returncode, result.stderr) == (0, "got across\n")


def test_a_fault_names_the_kernels_line_and_the_hosts(device, host):
    assert device.run([host, "overrun"]).stdout == "DOCA_SUCCESS\n"
    assert device.findings == []
    assert device.run([host, "overrun", "wrongly"]).stdout != "DOCA_SUCCESS\n"
    [finding] = device.findings
    assert finding.code == "out-of-bounds"
    assert line_of("the load", "kernels.c") in str(finding)
    assert f"allocated at {line_of('the buffer')}" in finding.message


def test_a_region_that_is_deregistered_too_early_has_the_hosts_own_lines(device, host):
    assert (device.run([host, "region"]).stdout, device.findings) == ("7\n", [])
    device.run([host, "region", "wrongly"])
    [finding] = device.findings
    assert finding.code == "window-bad-key"
    assert f"(created at {line_of('the region')})" in finding.message
    assert f"destroyed or stopped at {line_of('the early end')}" in finding.message
    assert "before you close, destroy or deregister it" in finding.hint


@pytest.mark.parametrize(
    ("name", "code", "words"),
    [
        ("stale", "host-bad-pointer", f"{line_of('the stale use')}: .* has been freed"),
        ("unmodelled", "host-not-modelled", "doca_devinfo_rep_create_list is not available"),
    ],
)
def test_a_hosts_own_findings(device, host, name, code, words):
    device.run([host, name])
    assert device.findings == []
    with pytest.warns(dp.DpaWarning, match=words):
        device.run([host, name, "wrongly"])
    assert [finding.code for finding in device.findings] == [code]


@pytest.mark.filterwarnings("ignore::doca_py.DpaWarning")
def test_the_checks_that_need_their_own_build_apply(host):
    with dp.open("fake", checks="all") as device:
        device.run([host, "divide"])
        assert device.findings == []
        device.run([host, "divide", "wrongly"])
        assert [finding.code for finding in device.findings] == ["division-by-zero"]


def test_a_call_out_of_order_names_the_rule(device, host):
    note = device.run([host, "late"]).stderr
    assert f"{line_of('the late call')}: note: doca_dpa_set_app failed" in note
    assert "already started" in note


def test_a_null_out_parameter_is_named(device, host):
    note = device.run([host, "no_result"]).stderr
    assert f"{line_of('the NULL result')}: note: doca_dpa_mem_alloc failed" in note
    assert "dev_ptr is NULL" in note


def test_a_forked_child_is_told_that_the_object_is_its_parents(device, host):
    with pytest.warns(dp.DpaWarning, match="cannot use its parent's objects"):
        device.run([host, "inherits"])


@pytest.mark.parametrize("where", [[], ["in a thread"]])
def test_a_stack_overflow_has_a_call_stack(device, host, where):
    result = device.run([host, "overflow", *where])
    assert result.returncode == -signal.SIGSEGV
    assert f"{line_of('the recursion')}, more than once" in result.stderr


def test_a_crash_is_reported_and_the_fake_goes_on(device, host):
    result = device.run([host, "crash"])
    assert result.returncode == -signal.SIGSEGV
    assert f"host crashed with SIGSEGV\n  from {HERE}/{line_of('the crash')}" in result.stderr
    assert "context" not in device.describe()
    assert device.run([host, "arguments"]).returncode == 0


@pytest.mark.parametrize("seed", [None, 1])
def test_a_wait_that_cannot_end_is_stopped(host, seed, alone):
    with dp.open("fake", seed=seed) as device, pytest.raises(dp.WaitTimeout) as caught:
        device.run([host, "hang"])
    assert "host is in a wait that cannot end" in str(caught.value)
    assert (
        f"host is in doca_sync_event_wait_gt, at {HERE}/{line_of('the wait')}, waiting for "
        f"sync event 1 (created at {line_of('the event')}) to be > 3; it is 2\n"
    ) in str(caught.value)
    assert f"created at {line_of('the context')}" in caught.value.state


def test_a_wait_that_cannot_end_shows_its_mask(device, host, alone):
    assert device.run([host, "masks"]).returncode == 0
    with pytest.raises(dp.WaitTimeout, match="to be == 258; it is 2 under the mask 0xff"):
        device.run([host, "masks", "wrongly"])


def test_a_wait_is_not_stopped_while_a_spawned_peer_could_end_it(device, host):
    device.spawn([host, "sleeps"], stdout=subprocess.DEVNULL)
    with pytest.raises(dp.WaitTimeout, match="timed out"):
        device.run([host, "hang"], timeout=1.6)


def test_a_timeout_says_where_the_host_is(device, host):
    for timeout in (0.5, 4, 30):  # a busy machine may not have got that far
        with pytest.raises(dp.WaitTimeout) as caught:
            device.run([host, "sleeps"], timeout=timeout)
        if "last called doca_dpa_start" in str(caught.value):
            break
    assert "host is outside the library, and last called doca_dpa_start" in str(caught.value)
    assert line_of("the start") in str(caught.value)


def test_an_orphan_in_a_session_of_its_own_ends_with_the_command(device):
    script = "{ setsid sh -c 'echo $$; exec sleep 1000' & } | head -1"
    assert not is_running(device.run(["sh", "-c", script]).stdout)


@pytest.mark.parametrize("seed", [None, 1])
def test_time_skips_to_the_watchdog_when_nothing_else_can_end_a_wait(host, seed, alone):
    with dp.open("fake", seed=seed, watchdog=86400, silence=["long-activation"]) as device:
        assert device.run([host, "polls"]).stdout == "DOCA_ERROR_DRIVER\n"
        [finding] = device.findings
    assert finding.code == "watchdog"
    assert line_of("the poll", "kernels.c") in str(finding)


def test_a_seed_replays(host):
    def order(seed):
        with dp.open("fake", seed=seed) as device:
            return device.run([host, "order"]).stdout

    orders = [order(seed) for seed in (1, 2, 3, 1, 2, 3)]
    assert orders[:3] == orders[3:]
    assert len(set(orders)) > 1
    assert sorted(map(int, orders[0].split())) == list(range(16))


def test_a_seeded_device_still_runs_for_a_host_that_polls_memory(host):
    with dp.open("fake", seed=1) as device:
        assert device.run([host, "memory"]).returncode == 0


def test_faults_and_coverage_apply(host):
    with dp.open("fake", coverage=True) as device:
        device.run([host, "overrun"])
        line = int(line_of("the load", "kernels.c").partition(":")[2])
        assert device.coverage()[str(HERE / "kernels.c")][line] == 1
        device.faults.fail_call("doca_dpa_rpc", "DOCA_ERROR_AGAIN")
        assert device.run([host, "overrun"]).stdout == "DOCA_ERROR_AGAIN\n"


def test_closing_the_device_kills_what_it_spawned(device, host):
    script = ["sh", "-c", '"$0" sleeps & wait', host]
    with device.spawn(script, stdout=subprocess.PIPE) as process:
        pid = process.stdout.readline()
        assert is_running(pid)
        device.close()
        assert process.poll() is not None
        assert not is_running(pid)


def test_input_and_bad_commands(device):
    assert device.run(["cat"], input="é" * 100_000).stdout == "é" * 100_000
    with pytest.raises(dp.WaitTimeout, match=r"after 0\.1 s waiting for sleep"):
        device.run(["sleep", "1000"], timeout=0.1)
    with pytest.raises(FileNotFoundError):
        device.run(["no such program"])
    with pytest.raises(dp.ArgumentValueError, match="empty"):
        device.run([])
    with pytest.raises(dp.ArgumentTypeError, match="list of strings"):
        device.spawn(["echo", 1])


def test_a_finding_fails_the_test_that_ran_the_host(host, tmp_path):
    (tmp_path / "test_host.py").write_text(
        f"def test_right(dpa_device): dpa_device.run([{str(host)!r}, 'overrun'])\n"
        f"def test_wrong(dpa_device): dpa_device.run([{str(host)!r}, 'overrun', 'wrongly'])\n"
    )
    command = [sys.executable, "-m", "pytest", "-q", "--dpa-backend=fake"]
    output = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stdout
    assert "1 failed, 1 passed" in output
    assert "out-of-bounds" in output
