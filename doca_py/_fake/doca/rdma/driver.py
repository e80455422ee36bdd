"""The host calls for RDMA, exports and tables, as one part of the fake driver."""

from doca_py._fake.doca.dpa.hash_table import TableCalls
from doca_py._fake.doca.rdma.endpoint import EndpointCalls
from doca_py._fake.doca.rdma.remote import RemoteCalls


class CommsCalls(EndpointCalls, RemoteCalls, TableCalls):
    pass
