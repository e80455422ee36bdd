"""traffic.pcapng is made up: four flows and their answers, and four frames that a NAT drops.

translated.pcap has what should come out. Its checksums were worked out by scapy.
"""

from pathlib import Path

import doca_py as dp

HERE = Path(__file__).parent
NAT = dp.Program(HERE / "nat.c")


def test_a_capture_is_translated(dpa_process, dpa_wire, serve, tmp_path):
    process = dpa_process(NAT)
    state = serve(process, "run_nat", "nat")
    with dpa_wire.record(tmp_path / "out.pcap"):
        dpa_wire.replay(HERE / "traffic.pcapng")
    assert dp.read_capture(tmp_path / "out.pcap") == dp.read_capture(HERE / "translated.pcap")

    nat = state.read(process.struct("nat"))
    counts = [(flow.frames_out, flow.frames_in) for flow in nat.flows[: nat.flow_count]]
    assert counts == [(1, 1), (3, 2), (2, 1), (1, 1)]
    assert nat.dropped == 4
