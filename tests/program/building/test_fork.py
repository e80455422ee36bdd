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
