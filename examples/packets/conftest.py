"""Run these tests with `pytest examples/packets`. On a card, add `--dpa-wire=NAME`."""

import pytest

import doca_py as dp

PEER = "02:00:00:00:00:01"
"""The source of every frame in traffic.pcapng."""


def start(process, kernel, struct):
    """Have a kernel take the peer's frames, and give its state.

    The state is zero, but for the `struct port` of port.h that it starts with.
    """
    state = process.to_device(bytes(dp.sizeof(process.struct(struct))))
    handler = process.event_handler(kernel, state)
    rx, tx = process.receive_queue(handler=handler), process.send_queue()
    port = process.struct("port")(
        cq_ring=rx.cq.ring,
        cq_record=rx.cq.record,
        cq_number=rx.cq.number,
        rq_ring=rx.ring,
        rq_record=rx.record,
        sq_ring=tx.ring,
        sq_number=tx.number,
        send_buffers=tx.buffers,
        lkey=tx.lkey,
        depth=rx.depth,
        buffer_size=tx.buffer_size,
    )
    state.write(port)
    tx.steer(dst_mac=PEER)
    rx.steer(src_mac=PEER)  # last, since frames may come from now on
    return state


@pytest.fixture
def serve():
    return start
