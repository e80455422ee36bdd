"""Deferred interrupts, across a fork."""

import subprocess
import sys

FORK_WHILE_HELD = """
import os, signal, threading
from doca_py._driver.interrupts import InterruptsHeld

def fork():
    if os.fork() == 0:
        os._exit(signal.getsignal(signal.SIGINT) is not signal.default_int_handler)
    print(os.wait()[1])

signal.signal(signal.SIGINT, signal.default_int_handler)
with InterruptsHeld():
    thread = threading.Thread(target=fork)
    thread.start()
    thread.join()
"""


def test_a_child_that_another_thread_forks_can_be_interrupted():
    command = [sys.executable, "-c", FORK_WHILE_HELD]
    assert subprocess.check_output(command, text=True, timeout=60) == "0\n"
