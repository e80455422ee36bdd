"""`doca-py debug`, with a real gdb."""

import re
import subprocess
import sys

from tests.fake.debug.support import (
    HERE,
    assert_in_order,
    at,
    debug,
    environment,
    host,
    line_of,
    needs_gdb,
)

pytestmark = needs_gdb


def test_breakpoints_steps_watchpoints_and_changes(tmp_path):
    output = debug(
        tmp_path,
        host("squares"),
        f"""
        break {at("squares")} if $rank == 2
        continue
        backtrace
        info locals
        info threads
        monitor
        next
        step
        backtrace
        print $a0
        finish
        print twice(21)
        print *values@8
        print table
        set var values[7] = 3
        delete
        watch total
        continue
        delete
        rwatch -location values[5]
        continue
        print i
        delete
        watch last.low
        continue
        delete
        break {at("counts")} if i == 333
        continue
        print sum
        set var sum = 0
        delete
        continue
        """,
    )
    assert_in_order(
        output,
        "rank 1 is done",
        '"square" hit Breakpoint 1, square (values=0x',
        f"{at('squares')}\n#1  0x00000000fffffff0 in dpa_runtime ()\ni = 2\n",
        "\"square\" (kernel 'square', rank 2 of 8: running at " + at("squares"),
        "\"square\" (kernel 'square', rank 7 of 8",
        "Fake device (live)",
        f"\n{line_of('adds')}\t",
        "#0  twice (x=4) at",
        f"{at('adds')}\n#2 ",
        "$1 = 4\n",
        "Value returned is $2 = 8\n$3 = 42\n$4 = {0, 1, 4, 3, 4, 5, 6, 7}\n",
        "$5 = {{1, 2, 3}, {4, 5, -6}}",
        "Old value = 2\nNew value = 10\n",
        "Value = 5\n",
        "$6 = 5\n",
        "Old value = -1\nNew value = 0\n",
        "clear (size=4)",
        "$7 = 999\n",
    )
    assert "Backtrace stopped" not in output
    assert "squares: [0, 1, 4, 9, 16, 25, 36, 9]" in output
    assert f"counted: {3 * (400 - 333)}" in output
    assert "exited normally" in output


def test_faults_stop_at_their_line_and_then_take_their_course(tmp_path):
    commands = f"""
        continue
        backtrace
        print from[0]
        up
        print marks
        continue
        print n
        break {at("ahead of the trap")}
        continue
        next
        next
        print n
        continue
        """
    output = debug(tmp_path, host("faults"), commands, status=3)
    assert_in_order(
        output,
        "ending 4 bytes past a 32-byte buffer",
        '"overrun" received signal SIGSEGV',
        "#0  0x",
        f"index=8, tag=...) at {HERE}/{at('overruns')}\n#1 ",
        f"bias=-3) at {HERE}/{at('calls fetch')}",
        "$1 = 99\n",
        '$2 = "\\a\\b\\t"',
        "failed assertion: n < 5",
        f"check (n=8) at {HERE}/{at('asserts')}",
        "$3 = 8",
        '"pause_here" received signal',
        f"\n{line_of('traps')}\t",
        "$4 = 9",
    )
    assert "codes: ['out-of-bounds', 'trap', 'trap']" in output


def test_a_window_shows_as_its_thread_sees_it_and_warnings_stop(tmp_path):
    commands = f"""
        break {at("has read once")}
        continue
        print host[8]
        watch shared->go if shared->go == 2
        continue
        delete
        break {at("reads again")}
        continue
        print host[0]
        print host[8]
        continue
        break count
        continue
        info threads
        """
    output = debug(tmp_path, host("window"), commands, "--warnings")
    assert_in_order(
        output,
        "$1 = 1\n",
        "New value = 2\n",
        "$2 = 1\n$3 = 2\n",
        "[window-stale-read]",
        '"reader" received signal SIGUSR1',
        '"reader" (',
        "waiting to be woken; 1 activation",
    )
    # Had the first print cached its line, the kernel would have read 1 there.
    assert "seen: [1, 2] ['window-stale-read']" in output


def test_several_programs_each_have_their_own_symbols_and_memory(tmp_path):
    commands = "break one\nbreak second\n" + "continue\nprint mine\n" * 4 + "continue\n"
    output = debug(tmp_path, host("programs"), commands)
    assert_in_order(
        output,
        *("one (x=10)", "$1 = 3\n", "second (x=100)", "$2 = 6\n"),
        *("one (x=10)", "$3 = 13\n", "one (x=5)", "$4 = 3\n", "exited normally"),
    )
    assert "sums: 13 106 23" in output
    assert "again: 8" in output


def test_a_seed_takes_the_same_path_and_no_hit_is_lost(tmp_path):
    alone = subprocess.run(host("seeds"), capture_output=True, text=True, env=environment())
    expected = alone.stdout.splitlines()
    assert len(set(expected)) == 4, alone.stderr
    commands = f"""
        break {at("loads")}
        break {at("stores")}
        ignore 1 1000
        ignore 2 1000
        tbreak {at("loads")} if $rank == 1
        continue
        stepi
        stepi
        stepi
        continue
        info breakpoints
        """
    output = debug(tmp_path, host("seeds"), commands)
    assert re.findall("^seed: .*", output, re.M) == expected
    assert re.findall(r"already hit (\d+) times", output) == [str(4 * 3 * 3)] * 2


def test_time_stands_still_and_detaching_lets_the_run_go_on(tmp_path):
    commands = "break square\ncontinue\ncontinue\nshell sleep 1.5\ndetach\nprint no_such_name\n"
    output = debug(tmp_path, host("patient"), commands, status=1)  # for the script's mistake
    assert output.count("hit Breakpoint 1") == 2
    assert "Traceback" not in output
    assert float(re.search("took: (.*)", output)[1]) < 1


def test_a_pytest_selection_with_a_seed(tmp_path):
    (tmp_path / "test_it.py").write_text(
        "import doca_py as dp\n"
        "def test_count(dpa_device):\n"
        f"    program = dp.Program({str(HERE / 'kernels.c')!r}, cflags=['-O0'])\n"
        "    assert dpa_device.context(program).rpc('count', 2) == 7\n"
    )
    command = [sys.executable, "-m", "pytest", "-q", "--dpa-seed=7", "-p", "no:cacheprovider"]
    output = debug(tmp_path, command, "break count\ncontinue\nmonitor\nfinish\n", status=1)
    assert_in_order(output, "count (limit=2)", "(seed 7)", "Value returned is $1 = 6", "1 failed")


def test_nothing_asks_for_a_gdb_that_is_started_anyway(tmp_path):
    assert "waiting for gdb" not in debug(tmp_path, host("squares"), "continue")
