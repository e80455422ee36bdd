"""The host calls of DOCA Verbs: rings made by hand, states, and the rules of each release."""

import numpy as np
import pytest

import doca_py as dp
from tests.neutral.verbs_ends import (
    PROGRAM,
    RECV_ERR,
    RECV_SEND,
    SEND,
    SEND_ERR,
    SENT,
    WRITE,
    End,
    connect,
)

pytestmark = pytest.mark.filterwarnings("ignore::doca_py.DpaWarning")
MASKS = {
    "INIT": "ALLOW_REMOTE_WRITE ALLOW_REMOTE_READ PKEY_INDEX PORT_NUM",
    "RTR": "RQ_PSN DEST_QP_NUM PATH_MTU AH_ATTR MIN_RNR_TIMER",
    "RTS": "SQ_PSN ACK_TIMEOUT RETRY_CNT RNR_RETRY",
}


@pytest.fixture
def device():
    with dp.open("fake", seed=0, checks="all") as device:
        yield device


@pytest.fixture
def ctx(device):
    return device.context(PROGRAM)


class RawEnd(End):
    """An End whose queue pair is made through the driver, with `set_dpa` or with rings by hand."""

    def __init__(self, ctx, first, *, ring_size=None, pd=True, **changes):
        super().__init__(ctx, first)
        d = self.d = ctx.device.driver
        self.ibv_pd = d.doca_rdma_bridge_get_dev_pd(ctx.device.raw)
        self.verbs = d.doca_verbs_bridge_verbs_context_import(self.ibv_pd.context, 0)
        settings = {"external_datapath_en": 1, "sq_wr": 4, "rq_wr": 4}
        settings |= dict.fromkeys(["send_max_sges", "receive_max_sges"], 1)
        settings |= {f"{way}_dpa_completion": self.completion.raw for way in ("send", "receive")}
        settings |= {"pd": d.doca_verbs_bridge_verbs_pd_import(self.ibv_pd)} if pd else {}
        attributes, self.umems, self.uar = d.doca_verbs_qp_init_attr_create(), [], None
        if ring_size is None:
            settings["dpa"] = ctx.raw
        else:
            self.uar = settings["external_uar"] = d.doca_uar_dpa_create(ctx.raw)
            for name, size in (("umem", ring_size), ("dbr_umem", 64)):
                self.umems.append(d.doca_umem_dpa_create(ctx.raw, ctx.alloc(size).address, size, 1))
                getattr(d, f"doca_verbs_qp_init_attr_set_external_{name}")(
                    attributes, self.umems[-1], 0
                )
        for name, value in (settings | changes).items():
            getattr(d, f"doca_verbs_qp_init_attr_set_{name}")(attributes, value)
        self.raw = d.doca_verbs_qp_create(self.verbs, attributes)
        self.qp = d.doca_verbs_qp_get_dpa_handle(self.raw, ctx.raw)

    def modify(self, state, mask=None, **settings):
        d, attributes = self.d, self.d.doca_verbs_qp_attr_create()
        settings["next_state"] = d.constant(f"DOCA_VERBS_QP_STATE_{state}")
        for name, value in settings.items():
            getattr(d, f"doca_verbs_qp_attr_set_{name}")(attributes, value)
        bits = ["NEXT_STATE", *(MASKS.get(state, "") if mask is None else mask).split()]
        mask = sum(d.constant(f"DOCA_VERBS_QP_ATTR_{bit}") for bit in bits)
        d.doca_verbs_qp_modify(self.raw, attributes, mask)

    def connect(self, peer, *, last="RTS", sq_psn=0):
        d, address = self.d, self.d.doca_verbs_ah_attr_create(self.verbs)
        d.doca_verbs_ah_attr_set_gid(address, d.ibv_query_gid(peer.ibv_pd.context, 1, 0))
        self.modify("INIT", allow_remote_write=1, port_num=1)
        self.modify("RTR", ah_attr=address, dest_qp_num=d.doca_verbs_qp_get_qpn(peer.raw))
        if last == "RTS":
            self.modify("RTS", sq_psn=sq_psn, ack_timeout=14, retry_cnt=7, rnr_retry=7)


def raw_pair(ctx, **settings):
    a, b = RawEnd(ctx, 100, **settings), RawEnd(ctx, 200, **settings)
    a.connect(b)
    b.connect(a)
    return a, b


def codes(device):
    return [finding.code for finding in device.findings]


@pytest.mark.parametrize(
    ("release", "with_pd", "without"),
    [("3.1", False, True), ("3.3", True, True), ("3.5", True, False), ("3.6", True, False)],
)
def test_each_release_has_its_rule_on_domains(release, with_pd, without):
    with dp.open("fake", seed=0, release=release) as device:
        ctx = device.context(PROGRAM)
        a, b = connect(End(ctx, 100), End(ctx, 200))
        a.send(WRITE, a.at(0), remote=b.at(0))
        assert (a.report().type, b.words()[0]) == (SENT, 100)
        for pd, is_accepted in ((True, with_pd), (False, without)):
            if is_accepted:
                device.driver.doca_verbs_qp_destroy(RawEnd(ctx, 0, pd=pd).raw)
            else:
                with pytest.raises(dp.DocaError, match="set_pd"):
                    RawEnd(ctx, 0, pd=pd)


def test_a_release_without_verbs_says_so():
    with dp.open("fake", release="3.0") as device:
        ctx = device.context()
        with pytest.raises(dp.BackendError, match=r"3\.1 or later.*DOCA 3\.0 lacks it"):
            ctx.queue_pair(completion=ctx.completion(2), send_size=2, receive_size=2)
        assert ctx.to_device(b"ok").read() == b"ok"


def test_rings_by_hand(device, ctx):
    a, b = raw_pair(ctx, ring_size=4 * 64 + 4 * 16)
    b.receive(b.at(0))
    a.send(SEND, a.at(0))
    assert (b.report().type, a.report().type, b.words()[0]) == (RECV_SEND, SENT, 100)
    with pytest.raises(dp.DocaError, match="IN_USE"):
        a.d.doca_uar_destroy(a.uar)
    a.d.doca_umem_destroy(a.umems[0])
    with pytest.raises(dp.KernelFault, match="the rings of queue pair"):
        a.send(SEND, a.at(0))
    assert codes(device) == ["use-after-free"]


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"ring_size": 319}, "has 319 bytes, and needs 320"),
        ({"ring_size": 320, "pd": False}, "pd must be set"),
        ({"external_datapath_en": 0}, "only on the DPA"),
        ({"qp_type": 1}, "only reliable"),
        ({"send_max_sges": 31}, "send_max_sges"),
    ],
)
def test_bad_settings_are_refused(ctx, settings, words):
    with pytest.raises(dp.DocaError, match=words):
        RawEnd(ctx, 0, **settings)


def test_set_dpa_excludes_rings_by_hand(ctx):
    with pytest.raises(dp.DocaError, match="excludes"):
        RawEnd(ctx, 0, ring_size=320, dpa=ctx.raw)


def test_states_come_in_order_and_with_their_attributes(ctx):
    a = RawEnd(ctx, 0)
    with pytest.raises(dp.DocaError, match="cannot go from reset to ready_to_send"):
        a.modify("RTS")
    with pytest.raises(dp.DocaError, match="needs PKEY_INDEX, PORT_NUM"):
        a.modify("INIT", "ALLOW_REMOTE_WRITE ALLOW_REMOTE_READ")
    a.modify("INIT", port_num=1)
    with pytest.raises(dp.DocaError, match="GID is not set"):
        a.modify("RTR")
    current, initial = a.d.doca_verbs_qp_attr_create(), a.d.doca_verbs_qp_init_attr_create()
    a.d.doca_verbs_qp_query(a.raw, current, initial)
    assert a.d.doca_verbs_qp_attr_get_current_state(current) == 1
    assert a.d.doca_verbs_qp_init_attr_get_sq_wr(initial) == 4


def test_ready_to_receive_is_not_ready_to_send(device, ctx):
    a, b = RawEnd(ctx, 100), RawEnd(ctx, 200)
    a.connect(b)
    b.connect(a, last="RTR")
    a.send(WRITE, a.at(0), remote=b.at(0))
    assert (a.report().type, codes(device)) == (SENT, [])
    b.send(WRITE, b.at(1), remote=a.at(1))
    assert (b.report().type, codes(device)) == (SEND_ERR, ["rdma-not-connected"])


def test_a_receive_needs_init(device, ctx):
    a = RawEnd(ctx, 0)
    a.receive(a.at(0))
    assert codes(device) == ["rdma-not-connected"]


def test_the_first_packet_numbers_must_agree(device, ctx):
    a, b = RawEnd(ctx, 100), RawEnd(ctx, 200)
    a.connect(b, sq_psn=5)
    b.connect(a)
    a.send(WRITE, a.at(0), remote=b.at(0))
    assert (a.outcomes(1), b.words()[0]) == ([(SEND_ERR, 0x15)], 200)
    assert "expects packet 0" in device.findings[0].message


def test_the_host_flushes_a_queue_pair_and_starts_it_afresh(device, ctx):
    a, b = raw_pair(ctx)
    a.receive(a.at(0))
    a.send(SEND, a.at(0))
    a.modify("ERR")
    assert a.outcomes(2) == [(RECV_ERR, 0x05), (SEND_ERR, 0x05)]
    for end, peer in ((a, b), (b, a)):
        end.modify("RST")
        end.connect(peer)
    assert a.send(WRITE, a.at(0), remote=b.at(0)) == 0
    assert (a.report().type, b.words()[0], codes(device)) == (SENT, 100, [])


def test_sig_all_signals_every_request(ctx):
    a, b = raw_pair(ctx, sq_sig_all=1)
    a.send(WRITE, a.at(0), remote=b.at(0), flags=0)
    assert a.report().type == SENT


@pytest.mark.parametrize(
    ("own_domain", "access", "words"),
    [(True, 3, None), (True, 1, "lacks IBV_ACCESS_REMOTE_WRITE"), (False, 3, "protection domain")],
)
def test_a_memory_region_is_a_key_in_its_domain(device, ctx, own_domain, access, words):
    (a, b), d, memory = raw_pair(ctx), device.driver, np.zeros(1, np.uint64)
    pd = b.ibv_pd if own_domain else d.ibv_alloc_pd(b.ibv_pd.context)
    region = d.ibv_reg_mr(pd, memory, 8, access)
    a.send(WRITE, a.at(0), remote=(region.rkey, memory.ctypes.data))
    assert (a.report().type, memory[0]) == ((SEND_ERR, 0) if words else (SENT, 100))
    assert [words in finding.message for finding in device.findings] == [True] * bool(words)


def test_a_device_that_is_opened_from_a_domain(device):
    d = device.driver
    verbs = d.doca_verbs_context_create(d.doca_dev_as_devinfo(device.raw), 0)
    pd = d.doca_verbs_pd_create(verbs)
    dev = d.doca_verbs_pd_as_doca_dev(pd)
    assert d.doca_rdma_bridge_get_dev_pd(dev) is d.doca_verbs_bridge_verbs_pd_get_ibv_pd(pd)
    assert d.doca_devinfo_get_ibdev_name(d.doca_dev_as_devinfo(dev)) == "fake_0"
    for destroy, target in ((d.doca_verbs_context_destroy, verbs), (d.doca_verbs_pd_destroy, pd)):
        with pytest.raises(dp.DocaError, match="IN_USE"):
            destroy(target)
    d.doca_dev_close(dev)
    d.doca_verbs_pd_destroy(pd)
    d.doca_verbs_context_destroy(verbs)
