"""The RDMA examples check their own results. No interleaving may give them a finding."""

import runpy
from pathlib import Path

import pytest

import doca_py as dp
from tests.neutral.rdma_ends import FLUSH, PROGRAM, End, at, connect

EXAMPLES = Path(__file__).parents[3] / "examples"


@pytest.mark.filterwarnings("error::doca_py.DpaWarning")
@pytest.mark.parametrize("name", ["ping_pong", "initiator_target", "all_to_all"])
def test_example_over_seeds(name, monkeypatch, scale):
    monkeypatch.setenv("DOCA_PY_BACKEND", "fake")
    monkeypatch.setenv("DOCA_PY_CHECKS", "all")
    for seed in range(scale(8, 100)):
        monkeypatch.setenv("DOCA_PY_SEED", str(seed))
        runpy.run_path(str(EXAMPLES / f"{name}.py"))


def order_of_arrival(seed):
    """Two connections from another device, whose messages both wait for the receives."""
    with dp.open("fake", seed=seed) as near, dp.open("fake", seed=seed) as far:
        hub, ctx = End(far.context(PROGRAM), 0, max_connections=2), near.context(PROGRAM)
        for first, connection in [(100, hub.connection), (200, hub.rdma.export())]:
            sender = End(ctx, first)
            connect(sender.connection, connection)
            for word in range(3):
                sender.call("post_send", at(sender.mmap, word), 8, FLUSH)
        for word in range(6):
            hub.call("post_receive", at(hub.mmap, word), 8)
            hub.report()
        return tuple(hub.words()[:6])


def test_a_seed_repeats_a_run_across_devices():
    orders = [order_of_arrival(seed) for seed in range(4)]
    assert orders == [order_of_arrival(seed) for seed in range(4)]
    assert len(set(orders)) > 1
    for order in orders:
        assert sorted(order, key=lambda word: word // 100) == [100, 101, 102, 200, 201, 202]
