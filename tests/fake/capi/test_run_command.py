"""`doca-py run`."""

import contextlib
import os
import signal
import stat
import subprocess
import sys
import time

import pytest

from tests.fake.capi.support import CLI, doca_py, is_running, line_of


@contextlib.contextmanager
def sleeping(host):
    """The command and the pid of its host, once that has made its calls."""
    with subprocess.Popen([*CLI, "run", host, "sleeps"], stdout=subprocess.PIPE) as process:
        try:
            yield process, int(process.stdout.readline())
        finally:
            process.kill()


def test_streams_and_status_pass_through_and_no_child_outlives_it():
    script = 'setsid sleep 1000 & echo $!; stat -c %a "${DOCA_PY_SOCKET%/*}"; cat >&2; exit 7'
    result = doca_py("run", "--", "sh", "-c", script, input="text")
    pid, mode = result.stdout.split()
    assert (result.returncode, result.stderr) == (7, "text")
    assert int(mode, 8) == stat.S_IRWXU
    assert not is_running(pid)


def test_a_finding_is_printed_and_fails_a_command_that_succeeded(host):
    result = doca_py("run", "--leaks", host, "overrun", "wrongly")
    assert result.returncode == 1
    assert result.stderr.count("[out-of-bounds]") == 1
    context = f"context 1 (created at {line_of('the context')})"
    assert f"this ends {context}" in result.stderr
    assert context in result.stderr.partition("host did not destroy:")[2]


def test_the_default_release_counts_as_named(host):
    result = doca_py("run", "--checks=all", host, "adds")
    assert result.returncode == 1
    assert result.stderr.count("[event-add-unsupported]") == 1


def test_a_wait_that_cannot_end_keeps_the_programs_output(host):
    result = doca_py("run", "sh", "-c", '"$0" hang; echo not reached', host)
    assert (result.returncode, result.stdout) == (1, "waiting\n")
    assert "wait that cannot end" in result.stderr
    assert "Fake device" in result.stderr


def test_only_a_command_that_cannot_go_on_is_stopped(host):
    launcher = "import subprocess as s, sys, time; s.Popen(sys.argv[1:]); time.sleep(2)"
    commands = {
        "pipeline": ["sh", "-c", '"$0" hang | tee /dev/null', host],
        "background": ["sh", "-c", '"$0" hang & wait', host],
        "launcher": [sys.executable, "-c", launcher, host, "hang"],
        "alarm": [host, "rings"],
        "loop": ["sh", "-c", '"$0" hang & for i in $(seq 100); do sleep 0.02; done', host],
        "input": ["sh", "-c", '"$0" hang & read line', host],
    }
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with contextlib.ExitStack() as stack:
        runs = {
            name: stack.enter_context(subprocess.Popen([*CLI, "run", *words], text=True, **pipes))
            for name, words in commands.items()
        }
        for run in runs.values():
            stack.callback(run.kill)
        assert "The command goes on" in runs["input"].stderr.readline()
        assert line_of("the wait") in runs["input"].stderr.readline()
        errors = {name: run.communicate("\n")[1] for name, run in runs.items()}
    assert [name for name in runs if "cannot end" in errors[name]] == ["pipeline", "background"]
    assert [run.returncode for run in runs.values()] == [1, 1, 0, signal.SIGALRM, 0, 0]


def test_the_options_reach_the_fake_of_a_python_script():
    script = (
        "import doca_py as dp; d = dp.open('fake'); print(d.describe(), d.driver.doca_version())"
    )
    options = ["--seed=3", "--checks=all", "--release=2.10", "--mode=nic", "--jit"]
    shell = '"$0" -c "$1"; echo $DOCA_PY_CHECKS $DOCA_PY_MODE'
    output = doca_py("run", *options, "sh", "-c", shell, sys.executable, script).stdout
    assert "(seed 3" in output
    assert "2.10" in output
    assert output.endswith("all nic\n")


def test_timeout():
    result = doca_py("run", "--timeout", "0.1", "sleep", "1000")
    assert result.returncode == 124
    assert "timed out after 0.1 s" in result.stderr


@pytest.mark.parametrize(("number", "status"), [(signal.SIGTERM, 15), (signal.SIGUSR1, 138)])
def test_a_signal_reaches_the_program(host, number, status):
    with sleeping(host) as (process, _):
        process.send_signal(number)
        assert process.wait() == status


def test_a_signal_to_the_group_reaches_the_program_once(host):
    command = [*CLI, "run", host, "counts"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, start_new_session=True) as process:
        try:
            process.stdout.readline()
            os.killpg(process.pid, signal.SIGINT)
            process.stdout.readline()
            process.terminate()
            assert process.wait() == 1
        finally:
            process.kill()


def test_the_program_reads_the_terminal_and_gets_one_ctrl_c(host):
    keyboard, terminal = os.openpty()
    script = 'read name; exec "$0" "$name"'
    command = ["setsid", "--ctty", *CLI, "run", "sh", "-c", script, host]
    with subprocess.Popen(command, stdin=terminal, stdout=subprocess.PIPE) as process:
        try:
            for keys in (b"counts\n", b"\3"):
                os.write(keyboard, keys)
                process.stdout.readline()
            process.terminate()
            assert process.wait() == 1
        finally:
            process.kill()
            os.close(keyboard)
            os.close(terminal)


def test_a_host_dies_with_the_fake(host, tmp_path_factory, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path_factory.mktemp("t")))
    with sleeping(host) as (process, pid):
        process.kill()
        while is_running(pid):
            time.sleep(0.01)


def test_a_host_that_is_started_alone_says_what_to_do(host):
    result = subprocess.run([host, "arguments"], capture_output=True, text=True)
    assert result.returncode == 125
    assert "doca-py run --" in result.stderr


def test_what_cannot_run_says_what_to_do(tmp_path):
    assert doca_py("run", "no such program").returncode == 127
    variables = {"CC": "no-cc", "DOCA_PY_CACHE_DIR": str(tmp_path)}
    assert "Install gcc or clang" in doca_py("run", "true", env=os.environ | variables).stderr
    (tmp_path / "a.c").write_text("int main(void) { return 0; }")
    build = (
        "gcc -shared a.c -o libreal.so -Wl,-soname,libdoca_dpa.so.3 && "
        "gcc a.c -Wl,--no-as-needed libreal.so"
    )
    subprocess.run(build, shell=True, cwd=tmp_path, check=True)
    assert "built against NVIDIA's SDK" in doca_py("run", tmp_path / "a.out").stderr
