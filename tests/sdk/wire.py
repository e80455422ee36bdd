"""Lets the native backend reach the port of the SDK's fake, under a made-up interface name."""

from doca_py._native.runtime import NativeRuntime

INTERFACE = "test-sdk-port"


class _Cable:
    """As with a raw socket, the wire learns nothing of the queues from it."""

    sees_queues = False

    def __init__(self, link):
        self._link = link

    def __getattr__(self, name):
        return getattr(self._link, name)

    def send(self, frame, gap, *, lossless=False):
        self._link.send(frame, gap)


def attach(fake):
    def open_link(self, ibdev_name, interface, real=NativeRuntime.open_link):
        if interface != INTERFACE:
            return real(self, ibdev_name, interface)
        return _Cable(fake.open_link(ibdev_name.replace("mlx5", "fake"), None))

    NativeRuntime.open_link = open_link
