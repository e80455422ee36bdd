"""The bytes that the fake's NIC writes and reads, and the calls that the objects do not make."""

import struct

import numpy as np
import pytest

import doca_py as dp
from tests.neutral.packets.support import (
    PEER,
    TCP,
    cqes,
    internet_sum,
    numbered,
    packet,
    plain,
    pointer,
    post,
    reflected,
    reflector,
    replayed,
    wqe,
)

V6 = {"source": "fd00::1", "target": "fd00::2"}


def test_a_receive_cqe_byte_for_byte(start, tmp_path):
    device, process, wire = start()
    rig, frame = reflector(process, depth=2), packet()
    before = device.clock()
    replayed(wire, tmp_path, [frame] * 3)
    after = device.clock()
    for cqe, index, owner in zip(cqes(rig.rx), (2, 1), (1, 0), strict=True):
        expected = bytearray(64)
        expected[20:22] = internet_sum(frame[14:]).to_bytes(2, "big")
        expected[28:30] = 0b111, 0x28
        expected[47], expected[61], expected[63] = len(frame), index, 0x20 | owner
        assert cqe[:48] + cqe[56:] == expected[:48] + expected[56:]
        assert before < int.from_bytes(cqe[48:56], "big") / 1e9 < after


def test_checksum_results_and_header_types(start, tmp_path):
    _, process, wire = start()
    cases = [
        (plain(), 0b001, 0x00),
        (packet(sums=False), 0b001, 0x28),
        (packet()[:-1] + b"?", 0b011, 0x28),
        (packet(data=b""), 0b111, 0x28),
        (packet()[:40] + b"\0\0" + packet()[42:], 0b111, 0x28),
        (packet(protocol=TCP), 0b111, 0x18),
        (packet(protocol=TCP, tcp_flags=0x10, data=b""), 0b111, 0x38),
        (packet(protocol=TCP, tcp_flags=0x10), 0b111, 0x48),
        (packet(**V6), 0b111, 0x24),
        (packet(fragment=0x2000), 0b011, 0x88),
        (packet(data=bytes(99))[:80], 0b001, 0x28),
    ]
    rx = process.receive_queue(16)
    rx.steer(src_mac=PEER)
    replayed(wire, tmp_path, [frame for frame, *_ in cases])
    assert [tuple(cqe[28:30]) for cqe in cqes(rx)[: len(cases)]] == [case[1:] for case in cases]


def test_mangled_frames_never_trouble_the_nic(start, tmp_path, scale):
    device, process, wire = start()
    reflector(process, checksums=0xC000, strip_vlan=False)
    random, frames = np.random.default_rng(1), []
    for number in range(scale(300, 20_000)):
        frame = bytearray([packet(), packet(protocol=TCP, vlan=1), packet(**V6)][number % 3])
        for at in random.integers(12, 60, 3):
            frame[at] = random.choice([0, 6, 17, 43, 44, 0x4F, 0x81, 0xFF])
        frames.append(bytes(frame[: random.integers(60, len(frame) + 1)]))
    assert list(map(len, replayed(wire, tmp_path, frames))) == list(map(len, frames))
    assert device.findings == []


def test_completion_modes(start):
    _, process, wire = start(mode="nic")
    wakes = process.to_device(bytes(8))
    tx = process.send_queue(8, handler=process.event_handler("count", wakes))
    tx.buffers.write(plain())
    data = pointer(tx, 0, 64)
    for index, (mode, entries, woken) in enumerate(
        [(0, 0, 0), (1, 0, 0), (2, 1, 1), (2, 2, 1), (3, 3, 2)]
    ):
        post(process, tx, wqe(tx, index, data, mode=mode), index)
        assert wire.receive() == plain()
        assert (sum(cqe[63] == 0 for cqe in cqes(tx)), wakes.read()[0]) == (entries, woken)
    assert cqes(tx)[0][56:] == struct.pack(">IHBB", 0x0A << 24 | tx.number, 2, 0, 0)


def test_arming_fires_at_once_only_behind_the_nic(start):
    _, process, wire = start()
    wakes = process.to_device(bytes(8))
    rx = process.receive_queue(handler=process.event_handler("count", wakes))
    rx.steer(src_mac=PEER)
    steps = [
        (lambda: wire.send(plain()), 1),
        (lambda: wire.send(plain()), 1),
        (lambda: process.call("arm", 1, rx.cq), 2),
        (lambda: process.call("arm", 2, rx.cq), 2),
        (lambda: process.call("empty_cqe", rx.cq), 3),
    ]
    for step, woken in steps:
        step()
        wakes.read()  # an RPC, which lets the handler finish
        assert wakes.read()[0] == woken
    assert cqes(rx)[2] == bytes(64)


def test_counters_wrap_at_16_and_24_bits(start, tmp_path):
    device, process, wire = start()
    first = (1 << 24) - 16
    rig = reflector(process, received=first, sent=first)
    # Getting there frame by frame would take an hour.
    cq, rq, sq = rig.rx.cq.raw.queue, rig.rx.raw.queue, rig.tx.raw.queue
    cq.written = rq._used = sq._blocks = first
    rq._posted = first & 0xFFFF
    rig.rx.cq.record.write(first.to_bytes(4, "big"))
    rig.rx.record.write((first + 8 & 0xFFFF).to_bytes(4, "big"))
    frames = numbered(40)
    assert replayed(wire, tmp_path, frames) == list(map(reflected, frames))
    assert (rig.rx.cq.record.read()[:4], rig.rx.record.read()[:4]) == (b"\0\0\0\x18", b"\0\0\0\x20")
    assert device.findings == []


def test_many_frames_in_a_row(start, tmp_path, scale):
    device, process, wire = start(seed=None)
    reflector(process, depth=128)
    frames = numbered(scale(600, 70_000))
    assert replayed(wire, tmp_path, frames) == list(map(reflected, frames))
    assert device.findings == []


def test_a_scatter_list_a_user_index_and_a_flow_tag(start):
    device, process, wire = start()
    driver, buffers = device.driver, process.to_device(bytes(256))
    cq, domain = process.send_queue(2).cq, driver.flexio_process_get_pd(process.raw)
    covers = {"pd": domain, "daddr": buffers.address, "len": 256, "access": 1}
    key = driver.flexio_device_mkey_create(process.raw, covers)
    lkey = driver.flexio_mkey_get_id(key)
    pieces = [(14, lkey, buffers.address + 200), (100, lkey, buffers.address), (0, 0x100, 0)]
    ring = process.to_device(b"".join(struct.pack(">IIQ", *piece) for piece in pieces) + bytes(16))
    attributes = {
        "log_wq_stride": 6,
        "user_index": 0xABCDEF,
        "pd": domain,
        "wq_ring_qmem": {"daddr": ring.address},
        "wq_dbr_qmem": {"daddr": process.to_device(b"\0\0\0\1" + bytes(4)).address},
    }
    rq = driver.flexio_rq_create(process.raw, None, cq.number, attributes)
    steering = driver.mlx5dv_dr_domain_create(domain.context, 0)
    table = driver.mlx5dv_dr_table_create(steering, 0)
    matcher = driver.mlx5dv_dr_matcher_create(table, 0, 1, b"\xff" * 6 + bytes(58))
    target = driver.mlx5dv_dr_action_create_dest_devx_tir(driver.flexio_rq_get_tir(rq))
    actions = [driver.mlx5dv_dr_action_create_tag(0x123456), target]
    with pytest.raises(dp.DocaError, match="EINVAL"):
        driver.mlx5dv_dr_rule_create(matcher, PEER + b"\1" + bytes(57), actions)
    rule = driver.mlx5dv_dr_rule_create(matcher, PEER + bytes(58), actions)

    wire.send(frame := plain(size=114))
    landed, cqe = buffers.read(), cq.ring.read()[:64]
    assert landed[200:214] + landed[:100] == frame
    assert (cqe[33:36].hex(), cqe[57:60].hex()) == ("abcdef", "123456")

    in_order = [
        (driver.mlx5dv_dr_rule_destroy, rule),
        (driver.mlx5dv_dr_matcher_destroy, matcher),
        (driver.mlx5dv_dr_table_destroy, table),
        (driver.mlx5dv_dr_domain_destroy, steering),
        (driver.mlx5dv_dr_action_destroy, target),
        (driver.flexio_rq_destroy, rq),
    ]
    for destroy, handle in in_order[1:]:
        with pytest.raises(dp.DocaError, match="still used"):
            destroy(handle)
    for destroy, handle in in_order:
        destroy(handle)
    driver.flexio_device_mkey_destroy(key)


@pytest.mark.parametrize(
    ("flag", "woken", "found"),
    [
        (None, 1, ["cq-overrun"]),
        ("no_arm", 0, ["cq-overrun"]),
        ("always_armed", 2, ["cq-overrun"]),
        ("overrun_ignore", 1, []),
    ],
)
def test_the_flags_of_a_cq(start, monkeypatch, flag, woken, found):
    device, process, _ = start()
    create, wakes = device.driver.flexio_cq_create, process.to_device(bytes(8))
    flags = {flag: 1} if flag else {}
    monkeypatch.setattr(device.driver, "flexio_cq_create", lambda p, c, a: create(p, c, a | flags))
    cq = process.send_queue(2, handler=process.event_handler("count", wakes)).cq
    for _ in range(3):
        process.call("empty_cqe", cq)
    assert (wakes.read()[0], [finding.code for finding in device.findings]) == (woken, found)


@pytest.mark.parametrize(
    "call", ["flexio_cq_create", "flexio_rq_create", "mlx5dv_dr_rule_create", "flexio_sq_create"]
)
def test_a_failed_call_leaves_nothing_behind(start, call):
    device, process, _ = start()
    before = device.driver.flexio_process_mem_info_get(process.raw)
    device.faults.fail_call(call)
    make = process.send_queue if "sq" in call else process.receive_queue
    with pytest.raises(dp.DocaError, match=call), make() as queue:
        queue.steer(dst_port=53)
    assert device.driver.flexio_process_mem_info_get(process.raw) == before


def doorbells(version, first):
    define = f"#define FLEXIO_DEV_VER_USED FLEXIO_DEV_VER({version}, 0)" if version else ""
    return dp.Program.from_source(f"""
        {define}
        #include <libflexio-dev/flexio_dev_queue_access.h>

        __dpa_rpc__ uint64_t signal(uint32_t cq, uint32_t sq)
        {{
            struct flexio_dev_thread_ctx *thread;

            flexio_dev_get_thread_ctx(&thread);
            flexio_dev_cq_arm({first} 0, cq);
            flexio_dev_qp_sq_ring_db({first} 1, sq);
            flexio_dev_msix_send({first} cq);
            return 0;
        }}
    """)


@pytest.mark.parametrize(
    ("version", "first"), [("24, 7", "thread,"), ("24, 10", ""), ("", "thread,"), ("", "")]
)
def test_both_forms_of_the_doorbells(start, version, first):
    device, _, _ = start()
    process = device.flexio(doorbells(version, first))
    tx = process.send_queue(4)
    tx.ring.write(wqe(tx, 0, opcode=0))
    process.call("signal", tx.cq, tx)
    assert ([cqe[63] for cqe in cqes(tx)], device.findings) == ([0, 0, 1, 1], [])


@pytest.mark.parametrize(("version", "first"), [("24, 7", ""), ("24, 10", "thread,")])
def test_a_named_version_refuses_the_other_form(start, version, first):
    with pytest.raises(dp.BuildError, match="arguments"):
        start()[0].flexio(doorbells(version, first))
