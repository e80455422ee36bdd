"""Imports the modules that register the FlexIO and window calls."""

from doca_py._fake.doca.dpa import external_ptr as external
from doca_py._fake.flexio import message_calls, thread_calls
from doca_py._fake.flexio import window as window_calls

__all__ = ["external", "message_calls", "thread_calls", "window_calls"]
