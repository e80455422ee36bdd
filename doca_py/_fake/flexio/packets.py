"""The host calls of packet queues and steering, as one part of the driver."""

from doca_py._fake.flexio.cq import CqCalls
from doca_py._fake.flexio.rq import RqCalls
from doca_py._fake.flexio.sq import SqCalls
from doca_py._fake.flexio.uar import UarCalls
from doca_py._fake.steering import SteeringCalls


class PacketCalls(CqCalls, RqCalls, SqCalls, SteeringCalls, UarCalls):
    pass
