"""The commands of docs/debugging.md do what the page says."""

import json
import re
import subprocess
import sys
from pathlib import Path

from tests.fake.debug.support import (
    DEBUG,
    assert_in_order,
    debug,
    environment,
    host,
    line_of,
    needs_gdb,
    waiting,
)

PAGE = (Path(__file__).parents[3] / "docs" / "debugging.md").read_text()


def blocks(language):
    return re.findall(rf"^```{language}\n(.*?)^```$", PAGE, re.M | re.S)


@needs_gdb
def test_the_session_shows_what_the_page_shows(tmp_path):
    (tmp_path / "total.py").write_text(blocks("python")[0])
    lines = "".join(blocks("text")).splitlines()
    commands = [line.removeprefix("(gdb) ") for line in lines if line.startswith("(gdb) ")]
    output = debug(tmp_path, [sys.executable, "total.py"], "\n".join(commands))
    assert_in_order(output, *(line for line in lines if not line.startswith("(gdb) ")))


def test_the_fix_mends_the_symptom():
    script, (diff,) = blocks("python")[0], blocks("diff")
    old, new = ("".join(re.findall(rf"^[{sign}](.*\n)", diff, re.M)) for sign in "-+")
    both = script + script.replace(old, new)
    run = subprocess.run([sys.executable, "-c", both], capture_output=True, env=environment())
    assert run.stdout == b"total: 1000\ntotal: 1003\n"


@needs_gdb
def test_an_editor_attaches_and_pauses_with_the_pages_commands(tmp_path):
    (configuration,) = json.loads(blocks("json")[0])["configurations"]
    setup = [each["text"] for each in configuration["customLaunchSetupCommands"]]
    setup = [text.replace("${workspaceFolder}", str(tmp_path)) for text in setup]
    command = [*DEBUG, "--listen", tmp_path / ".gdb.sock", "--", *host("endless")]
    pipes = dict.fromkeys(("stdin", "stdout"), subprocess.PIPE)
    with (
        waiting(command) as script,
        subprocess.Popen(["gdb-multiarch", "-nx", "-i=mi"], text=True, **pipes) as gdb,
    ):

        def ask(text, until=("^done", "^connected", "^running", "^error")):
            print(text, file=gdb.stdin, flush=True)
            reply = next(line for line in gdb.stdout if line.startswith(until))
            assert not reply.startswith("^error"), reply
            return reply

        try:
            for text in ("-gdb-set mi-async on", *setup):
                ask(text)
            ask(f"-break-insert -f kernels.c:{line_of('counts')}")
            assert 'func="count"' in ask("-exec-continue", "*stopped")
            assert '{name="sum",value="0"}' in ask("-stack-list-variables --all-values")
            ask("-exec-continue")
            assert script.stdout.readline() == "counted: 3\n"
            assert script.stdout.readline() == "waiting\n"
            assert 'func="race"' in ask("-exec-interrupt", "*stopped")
            for _ in range(2):  # it was parked
                assert "end-stepping-range" in ask("-exec-next", "*stopped")
            ask('-data-evaluate-expression "words[1] = 0"')
            assert "exited-normally" in ask("-exec-continue", "*stopped")
        finally:
            gdb.kill()
        assert script.stdout.read() == "released\n"
        assert script.wait() == 0
    assert not list(tmp_path.iterdir())
