"""The server's address and framing, and the command's own errors. None of this needs gdb."""

import os
import signal
import socket
import stat
import subprocess
import sys
from contextlib import contextmanager

import pytest
from click.testing import CliRunner

import doca_py as dp
from doca_py._cli.main import main
from tests.fake.debug.support import DEBUG, environment, host, waiting

MALFORMED = [
    *(b"m", b"mzz,1", b"m0,8", b"m10000000", b"m" + b"f" * 99 + b",1", b"m8000000000000000,8"),
    *(b"M10000000,4:00000000", b"M0,2:00", b"Mx", b"p99", b"P0=zz", b"P40=" + b"0" * 16),
    *(b"Z0", b"Z2,0,ffffffffffffffff", b"Hgp9.1", b"Hg\xff", b"T", b"Tp1.99", b"vCont;x"),
    *(b"vCont;", b"vCont;rz,", b"qRcmd,f", b"qXfer:exec-file:read:9:0,9", b"", b"Dx", b"\xff\0"),
]


class Client:
    def __init__(self, peer):
        self.peer, self._replies = peer, peer.makefile("rb")

    def byte(self):
        return self._replies.read(1)

    def ask(self, packet):
        self.peer.sendall(b"$%b#%02x" % (packet, sum(packet) % 256))
        assert self.byte() + self.byte() == b"+$"
        reply = b"".join(iter(lambda: self.byte() or b"#", b"#"))
        assert int(self._replies.read(2), 16) == sum(reply) % 256
        return reply


@contextmanager
def connected(address):
    is_path = not isinstance(address, tuple)
    with socket.socket(socket.AF_UNIX if is_path else socket.AF_INET) as peer:
        peer.settimeout(120)
        peer.connect(str(address) if is_path else address)
        client = Client(peer)
        with client._replies:
            yield client


def test_malformed_packets_harm_nothing(tmp_path):
    path = tmp_path / "gdb"
    with socket.socket(socket.AF_UNIX) as stale:
        stale.bind(str(path))
    with waiting(host("squares"), DOCA_PY_GDB=str(path)) as script:
        assert stat.S_IMODE(path.stat().st_mode) == 0o600
        with connected(path) as client:
            client.peer.sendall(b"noise$?#00")
            assert client.byte() == b"-"
            client.peer.sendall(b"$" + b"x" * 200_000)
            for packet in MALFORMED:
                assert client.ask(packet) in (b"", b"E01"), packet
            assert client.ask(b"?").startswith(b"T05")
            with connected(path) as second:
                assert second.byte() == b""
            client.peer.sendall(b"$m10")
        output, _ = script.communicate()
    assert script.returncode == 0
    assert "squares: [0, 1, 4, 9, 16, 25, 36, 49]" in output
    assert not path.exists()


def test_a_port_is_on_loopback_and_takes_a_second_gdb_after_the_first():
    with socket.create_server(("127.0.0.1", 0)) as free:
        address = free.getsockname()
    with waiting(host("endless"), DOCA_PY_GDB=str(address[1])) as script:
        with open("/proc/net/tcp") as table:
            listening = [row.split()[1] for row in table if row.split()[3] == "0A"]
        assert f"0100007F:{address[1]:04X}" in listening
        with connected(address) as client:
            assert client.ask(b"D") == b"OK"
        assert script.stdout.readline() + script.stdout.readline() == "counted: 3\nwaiting\n"
        with connected(address) as client:
            assert b'name="race"' in client.ask(b"qXfer:threads:read::0,1000")
            assert client.ask(b"vKill;1") == b"OK"
        assert script.wait() == -signal.SIGTERM


def test_ctrl_c_ends_the_wait_for_gdb(tmp_path, ctrl_c):
    with waiting(host("endless"), DOCA_PY_GDB=str(tmp_path / "gdb")) as script:
        script.send_signal(signal.SIGINT)
        assert "KeyboardInterrupt" in script.communicate()[1]


def test_a_file_at_the_address_is_left_alone(tmp_path):
    path = tmp_path / "notes"
    path.write_text("mine")
    variables = environment(DOCA_PY_GDB=str(path))
    run = subprocess.run(host("squares"), capture_output=True, text=True, env=variables)
    assert f"runs without gdb: {path}: Address already in use" in run.stderr
    assert (run.returncode, path.read_text()) == (0, "mine")


@pytest.mark.parametrize("address", ["0", "70000", "elsewhere:1", "a:b", "x" * 200])
def test_a_bad_address_is_refused_at_open(address, monkeypatch):
    monkeypatch.setenv("DOCA_PY_GDB", address)
    with pytest.raises(dp.ArgumentValueError, match="DOCA_PY_GDB"):
        dp.open("fake")


def test_without_gdb_the_command_says_what_to_install(tmp_path):
    result = CliRunner().invoke(main, ["debug", "--", "true"], env={"PATH": str(tmp_path)})
    assert result.exit_code == 1
    assert "apt install gdb-multiarch" in result.output


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["--", "sh", "-c", "exit 4"], 4, "No kernel ran on the fake"),
        (["--", os.devnull + "/none"], 1, "cannot run /dev/null/none"),
        (["--listen", "1", "--", "true"], 2, "--listen starts no gdb"),
        (["-x", "missing.gdb", "--", "true"], 2, "does not exist"),
        ([], 2, "Missing argument"),
    ],
)
def test_the_command_explains_what_it_cannot_do(arguments, status, message):
    result = CliRunner().invoke(main, ["debug", "--gdb", "true", *arguments])
    assert result.exit_code == status
    assert message in result.output


def test_a_gdb_that_lacks_risc_v_is_refused():
    result = CliRunner().invoke(main, ["debug", "--gdb", "false", "--", "true"])
    assert result.exit_code == 1
    assert "cannot debug RISC-V" in result.output
    assert "apt install gdb-multiarch" in result.output


@pytest.mark.parametrize("kind", ["no folder", "file", "socket", "port"])
def test_the_command_is_not_run_if_nothing_can_listen(tmp_path, kind):
    (tmp_path / "file").write_text("mine")
    with socket.socket(socket.AF_UNIX) as local, socket.create_server(("127.0.0.1", 0)) as tcp:
        local.bind(str(tmp_path / "socket"))
        local.listen()
        address = {"no folder": "no/s", "port": str(tcp.getsockname()[1])}.get(kind, kind)
        command = [*DEBUG, "--listen", address, "--", "touch", "ran"]
        run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert run.returncode == 1
    assert "cannot listen at" in run.stderr
    assert sorted(os.listdir(tmp_path)) == ["file", "socket"]


def test_the_command_ends_when_the_terminal_closes(tmp_path):
    gdb = tmp_path / "gdb"
    gdb.write_text('#!/bin/sh\n[ "$1" = -nx ] || kill -HUP $PPID\n')
    gdb.chmod(0o755)
    script = 'echo $$; touch "$DOCA_PY_GDB"; exec sleep 20 >&-'
    run = subprocess.run(
        [*DEBUG, "--gdb", gdb, "--", "sh", "-c", script],
        stdout=subprocess.PIPE,
        preexec_fn=lambda: [
            signal.signal(n, signal.SIG_DFL) for n in (signal.SIGHUP, signal.SIGINT)
        ],
    )
    assert run.returncode == 128 + signal.SIGHUP
    assert not os.path.exists(f"/proc/{int(run.stdout)}")


def test_nothing_of_the_debugger_is_loaded_when_it_is_off():
    text = (
        "import sys, doca_py as dp; dp.open('fake').context().close();"
        "print([name for name in sys.modules if '_fake.debug' in name])"
    )
    assert subprocess.check_output([sys.executable, "-c", text], env=environment()) == b"[]\n"
