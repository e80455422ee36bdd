from pathlib import Path

import doca_py as dp

HERE = Path(__file__).parent
REFLECTOR = dp.Program(HERE / "reflector.c")


def reflected(frame):
    return frame[6:12] + frame[:6] + frame[12:]


def test_one_frame_is_reflected(dpa_process, dpa_wire, serve):
    serve(dpa_process(REFLECTOR), "reflect", "port")
    frame = bytes.fromhex("020000000002 020000000001 88b5") + bytes(range(50))
    dpa_wire.send(frame)
    assert dpa_wire.receive() == reflected(frame)


def test_a_capture_is_reflected(dpa_process, dpa_wire, serve, tmp_path):
    serve(dpa_process(REFLECTOR), "reflect", "port")
    with dpa_wire.record(tmp_path / "out.pcap"):
        count = dpa_wire.replay(HERE / "traffic.pcapng")
    sent = dp.read_capture(HERE / "traffic.pcapng")
    assert count == len(sent) == 16
    assert dp.read_capture(tmp_path / "out.pcap") == [reflected(frame) for frame in sent]
