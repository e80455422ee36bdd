"""The FlexIO and verbs part of the fake's driver."""

from doca_py._fake.flexio.apps import AppCalls
from doca_py._fake.flexio.command_queue import QueueCalls
from doca_py._fake.flexio.event_handler import HandlerCalls
from doca_py._fake.flexio.memory import MemoryCalls
from doca_py._fake.flexio.msg_stream import MessageCalls
from doca_py._fake.flexio.process import ProcessCalls
from doca_py._fake.ibverbs import VerbsCalls


class FlexioCalls(
    AppCalls, HandlerCalls, MemoryCalls, MessageCalls, ProcessCalls, QueueCalls, VerbsCalls
):
    pass
