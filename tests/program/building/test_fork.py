"""A process that forks while another thread builds."""

import os
import shlex
import subprocess
import sys

from doca_py._program.rv64.compiler import find_compiler

SCRIPT = """
import os, sys, threading, time
import doca_py as dp
from doca_py._program.rv64.clang import build_image

program = dp.Program(sys.argv[1])
thread = threading.Thread(target=lambda: print("parent", "k" in build_image(program).functions))
thread.start()
while not os.path.exists("started"):
    time.sleep(0.01)
if not os.fork():
    print("child", "k" in build_image(program).functions)
    sys.exit()
os.wait()
open("go", "w").close()
thread.join()
"""


def test_the_child_builds_and_leaves_its_parents_build_alone(write, tmp_path):
    real = find_compiler()
    headers = ["-idirafter", real.builtin_headers] if real.builtin_headers else []
    folder = shlex.quote(str(tmp_path))
    # The first compiler to start waits until the child has come and gone.
    wait = f"for i in $(seq 1200); do [ -e {folder}/go ] && break; sleep 0.05; done"
    clang = shlex.join([*real.clang, *headers])
    wrapper = write("cc", f'#!/bin/sh\nmkdir {folder}/started 2>&- && {wait}\nexec {clang} "$@"')
    wrapper.chmod(0o755)
    source = write("k.c", "__dpa_global__ void k(void) {}")
    done = subprocess.run(
        [sys.executable, "-c", SCRIPT, source],
        cwd=tmp_path,
        env={**os.environ, "DOCA_PY_CC": str(wrapper)},
        capture_output=True,
        text=True,
        timeout=60,
    )
    assert done.stdout == "child True\nparent True\n", done.stderr


LAST_RESORT = """
import os, sys
import doca_py as dp

open(f"doca_py-{os.geteuid()}", "w").close()  # in the way of the second choice
program = dp.Program.from_source("__dpa_global__ void k(void) {}")
with dp.open("fake") as device:
    device.context(program)
before = sorted(os.listdir())
if not os.fork():
    sys.exit()
os.wait()
print(len(before), sorted(os.listdir()) == before)
"""


def test_the_child_leaves_its_parents_temporary_cache_alone(tmp_path):
    variables = {"TMPDIR": str(tmp_path), "DOCA_PY_CACHE_DIR": f"{os.devnull}/none"}
    done = subprocess.run(
        [sys.executable, "-c", LAST_RESORT],
        cwd=tmp_path,
        env=os.environ | variables,
        capture_output=True,
        text=True,
        timeout=60,
    )
    assert done.stdout == "2 True\n", done.stderr
    assert len(os.listdir(tmp_path)) == 1
