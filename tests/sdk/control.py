"""Steers the SDK's libraries from a test in the same process."""

import contextlib
import threading
from types import SimpleNamespace

from doca_py._driver.intercept import intercept
from doca_py._fake.capi.bridge.caller import Status
from tests.sdk import bridge

PATIENCE = 120
"""Seconds to wait for what must happen, however loaded the machine is."""


class Control:
    """Every change lasts until `undo`."""

    def __init__(self, sdk):
        bridge.connect(str(sdk.rig), sdk.variant.release)
        self.sdk = sdk
        self.card = bridge.current.card
        self.handles = bridge.current.handles
        self._changes = contextlib.ExitStack()

    def undo(self):
        self._changes.close()

    def wrap(self, names, around):
        """Run `around(name, call, *args)` inside the named C functions."""
        self._changes.callback(intercept(self.card, around, names))

    def answer(self, name, result):
        self.wrap([name], lambda *_: result)

    def fail(self, name, status):
        """Make a function return a status: its name, an errno's name, or any number."""

        def failing(*_):
            raise Status(status)

        self.wrap([name], failing)

    def block(self, name):
        """Keep callers of a function inside it. They set `entered`, and wait for `release`."""
        gate = SimpleNamespace(entered=threading.Event(), release=threading.Event())

        def blocking(_, call, *args):
            gate.entered.set()
            gate.release.wait(PATIENCE)
            return call(*args)

        self.wrap([name], blocking)
        self._changes.callback(gate.release.set)
        return gate

    def record(self):
        """A list that gains the name of each C function that is called from now on."""
        calls = []

        def recording(name, call, *args):
            calls.append(name)
            return call(*args)

        self.wrap([name for name in self.sdk.abi.functions if hasattr(self.card, name)], recording)
        return calls
