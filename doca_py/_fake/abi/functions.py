"""The network functions that the fake lists, to DOCA and to verbs alike."""

from typing import NamedTuple


class NetworkFunction(NamedTuple):
    name: str
    interface: str
    pci_address: str
    type: str


FUNCTIONS = (
    NetworkFunction("fake_0", "fake0", "0000:03:00.0", "PF"),
    NetworkFunction("fake_1", "fake1", "0000:03:00.1", "PF"),
    NetworkFunction("fake_2", "fake2", "0000:03:00.0", "SF"),
)
