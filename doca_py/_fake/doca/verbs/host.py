"""All the host calls of DOCA Verbs. Importing this also declares the device calls."""

from doca_py._fake.doca.verbs import calls  # noqa: F401
from doca_py._fake.doca.verbs.attributes import AttributeCalls
from doca_py._fake.doca.verbs.domains import DomainCalls
from doca_py._fake.doca.verbs.ports import PortCalls
from doca_py._fake.doca.verbs.qp import PairCalls
from doca_py._fake.doca.verbs.rings import RingCalls
from doca_py._fake.doca.verbs.srq import SharedQueueCalls


class DocaVerbsCalls(
    AttributeCalls, DomainCalls, PairCalls, PortCalls, RingCalls, SharedQueueCalls
):
    pass
