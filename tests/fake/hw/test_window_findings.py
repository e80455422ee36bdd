"""Each way to get a window wrong, beside its mended twin."""

import time
from functools import partial
from pathlib import Path

import numpy as np
import pytest

import doca_py as dp
from tests.fake.cpu.lines import line_of

SOURCE = Path(__file__).with_name("window_kernels.c")
PROGRAM = dp.Program(SOURCE)
REQUEST, REPLY, BESIDE_REPLY = 0, 8, 9

line = partial(line_of, SOURCE)
pytestmark = pytest.mark.filterwarnings("ignore::doca_py.DpaWarning")
twins = pytest.mark.parametrize("mended", [False, True], ids=["broken", "mended"])


class Rig:
    """A process with a window on 16 words."""

    def __init__(self, device):
        self.device = device
        self.process = device.flexio(PROGRAM)
        self.words = dp.host_array(16, np.uint64)
        self.window = self.process.window(self.words)
        self.Job = self.process.struct("job")

    def job(self, window=None, **fields):
        window = window or self.window
        given = {"id": window.id, "lkey": window.lkey, "address": window.address, **fields}
        return self.process.to_device(self.Job(**given))

    def submit(self, name, **fields):
        return self.process.submit(name, self.job(**fields))

    def await_reply(self, value):
        self.device.wait_until(lambda: self.words[REPLY] == value)


@pytest.fixture
def device():
    with dp.open("fake", seed=1, checks="all") as device:
        yield device


@pytest.fixture
def rig(device):
    return Rig(device)


def found(device):
    return [(finding.code, finding.line) for finding in device.findings]


def expect(device, mended, *places):
    assert found(device) == ([] if mended else [(code, line(name)) for code, name in places])


@twins
def test_a_store_is_invisible_until_it_is_written_back(device, rig, mended):
    rig.submit("store", index=REPLY, mended=mended).result()
    assert rig.words[REPLY] == (7 if mended else 0)
    expect(device, mended, ("window-no-writeback", "store"))


def test_an_unflushed_store_lands_with_its_threads_next_write_back(rig):
    rig.submit("store", index=REPLY).result()
    rig.submit("store", index=REQUEST, mended=True).result()
    assert rig.words[[REQUEST, REPLY]].tolist() == [7, 7]


def test_the_return_of_an_rpc_writes_back(device, rig):
    rig.process.call("store_in_rpc", rig.job())
    assert (rig.words[REPLY], device.findings) == (7, [])


@twins
def test_a_wait_in_vain_names_the_unflushed_store(device, rig, mended):
    rig.submit("store_then_poll", mended=mended)
    if mended:
        rig.await_reply(7)
    else:
        with pytest.raises(dp.WaitTimeout, match="8 bytes not written back") as timeout:
            rig.await_reply(7)
        assert "__dpa_thread_window_writeback" in timeout.value.findings[0].hint
    expect(device, mended, ("window-no-writeback", "store_then_poll"))


@twins
def test_a_memory_write_back_does_not_cover_the_window(device, rig, mended):
    rig.submit("store_with_memory_fence", mended=mended).result()
    assert rig.words[REPLY] == (7 if mended else 0)
    wrong = ("window-wrong-fence", "memory_writeback")
    expect(device, mended, ("window-no-writeback", "before_fence"), wrong)


def hand_a_request_to(rig, kernel, mended):
    polling = rig.submit(kernel, mended=mended)
    rig.await_reply(1)
    rig.words[REQUEST] = 5
    if mended:
        polling.result()
    else:
        with pytest.raises(dp.WaitTimeout):
            polling.result()
    assert rig.words[REPLY] == (2 if mended else 1)


@twins
def test_a_poll_without_an_invalidate_stays_stale(device, rig, mended):
    hand_a_request_to(rig, "poll", mended)
    expect(device, mended, ("window-stale-read", "poll"))
    if not mended:
        text = str(device.findings[0])
        assert "gives 0x0 from the thread's cache, and host memory now holds 0x5" in text
        assert f"cached at window_kernels.c:{line('first_look')}" in text
        assert "changed by the host" in text


@twins
def test_a_c11_fence_does_not_invalidate(device, rig, mended):
    hand_a_request_to(rig, "poll_with_c11_fence", mended)
    expect(device, mended, ("window-stale-read", "c11_poll"), ("window-wrong-fence", "c11_fence"))


@twins
def test_one_stale_load_is_reported_even_if_a_fresh_one_follows(device, rig, mended):
    stage = rig.process.to_device(np.zeros(1, np.uint64))
    looking = rig.submit("look_twice", index=stage, mended=mended)
    rig.await_reply(1)
    rig.words[REQUEST] = 5
    stage.fill(1)
    looking.result()
    assert rig.words[[REPLY, BESIDE_REPLY]].tolist() == [5 if mended else 0, 5]
    expect(device, mended, ("window-stale-read", "look_twice"))


@twins
def test_one_stale_word_is_found_in_a_long_loop(device, rig, mended):
    rig.words = dp.host_array(16 + 4096, np.uint64)
    stage = rig.process.to_device(np.zeros(1, np.uint64))
    window = rig.process.window(rig.words)
    summing = rig.submit("sum_twice", window=window, index=stage, mended=mended)
    rig.await_reply(1)
    rig.words[3000] = 5
    stage.fill(1)
    summing.result()
    assert rig.words[REPLY] == (5 if mended else 0)
    expect(device, mended, ("window-stale-read", "sum_each"))


@twins
def test_the_host_stores_to_a_line_that_is_dirty(device, rig, mended):
    stage = rig.process.to_device(np.zeros(1, np.uint64))
    holding = rig.submit("hold_dirty", index=stage)
    device.wait_until(lambda: stage.read(np.uint64) == 1)
    neighbour = REQUEST if mended else BESIDE_REPLY
    rig.words[neighbour] = 5
    stage.fill(2)
    holding.result()
    assert rig.words[[REPLY, neighbour]].tolist() == [7, 5]
    expect(device, mended, ("window-line-shared", "hold_dirty"))


@pytest.mark.parametrize(("part", "mended"), [((0, 8), True), ((0, 9), False), ((1, 9), False)])
def test_a_window_on_part_of_a_line(device, rig, part, mended):
    window = rig.process.window(rig.words[slice(*part)])
    rig.submit("store", window=window, mended=True).result()
    assert rig.words[part[0]] == 7
    expect(device, mended, ("window-unaligned", "store"))


@twins
def test_a_pointer_without_a_window(device, rig, mended):
    error = rig.submit("unconfigured", mended=mended).exception()
    assert isinstance(error, type(None) if mended else dp.KernelFault)
    expect(device, mended, ("window-not-configured", "unconfigured"))


@twins
def test_the_configuration_lasts_one_activation(device, rig, mended):
    handler = rig.process.event_handler("configure_once", rig.job(mended=mended))
    handler.activate()
    rig.await_reply(1)
    try:
        handler.activate()
        rig.await_reply(2)
    except dp.KernelFault:
        assert not mended
    expect(device, mended, ("window-not-configured", "configure_once"))


def test_an_ignored_failure_of_window_config(device, rig):
    with pytest.raises(dp.KernelFault, match="no window with the id 99"):
        rig.submit("store", id=99, mended=True).result()
    expect(device, False, ("window-config-failed", "config"), ("window-not-configured", "store"))


def test_window_config_checks_the_id_and_the_entity_but_not_the_key(device, rig):
    id, lkey = rig.window.id, rig.window.lkey
    trials = [(0, id, lkey), (0, id, 12345), (0, id + 1, lkey), (2, id, lkey)]
    assert [rig.process.call("try_config", *trial) for trial in trials] == [0, 0, 1, 1]
    assert device.findings == []


@twins
@pytest.mark.parametrize(
    ("code", "kernel"),
    [
        ("window-entity", "second_entity"),
        ("window-entity", "mixed_entities"),
        ("window-atomic", "atomic"),
    ],
)
def test_what_a_card_may_not_do_goes_through_with_a_warning(device, rig, code, kernel, mended):
    rig.submit(kernel, mended=mended).result()
    assert rig.words[REPLY] == 7
    expect(device, mended, (code, kernel))


@twins
@pytest.mark.parametrize("release", ["3.1", "3.2"])
def test_a_window_copy_from_the_host_is_supported_from_flexio_25_10(release, mended):
    with dp.open("fake", seed=1, checks="all", release=release) as device:
        rig = Rig(device)
        rig.submit("copy_from_host", mended=mended).result()
    assert rig.words[REPLY] == 7
    expect(device, mended or release == "3.2", ("window-copy-unsupported", "copy_from_host"))


def key_of_another_domain(rig, undo):
    driver = rig.device.driver
    domain = driver.flexio_process_get_pd(rig.process.raw)
    region = driver.ibv_reg_mr(domain, rig.words, 128, driver.constant("IBV_ACCESS_LOCAL_WRITE"))
    undo(partial(driver.ibv_dereg_mr, region))
    return {"lkey": region.lkey}


def key_of_the_heap(rig, undo):
    driver, process = rig.device.driver, rig.process
    where = {"pd": driver.flexio_process_get_pd(process.raw), "daddr": process.alloc(64).address}
    key = driver.flexio_device_mkey_create(process.raw, {**where, "len": 64})
    undo(partial(driver.flexio_device_mkey_destroy, key))
    return {"lkey": driver.flexio_mkey_get_id(key)}


def key_of_a_closed_window(rig, _):
    with rig.process.window(rig.words) as window:
        return {"lkey": window.lkey}


def read_only_window(rig, _):
    view = rig.words.view()
    view.flags.writeable = False
    return {"window": rig.process.window(view)}


BAD_KEYS = {
    "ends 8 bytes past": lambda *_: {"index": 16},
    "but the selected key": lambda rig, _: {"lkey": rig.process.window(dp.host_array(64)).lkey},
    "another protection domain": key_of_another_domain,
    "flexio_device_mkey_create": key_of_the_heap,
    "has been destroyed": key_of_a_closed_window,
    "the id of a window": lambda rig, _: {"lkey": rig.window.id},
    "never set": lambda *_: {"lkey": 0},
    "cut to 32 bits": lambda rig, _: {"address": rig.window.address & 0xFFFF_FFFF},
    "looks like an offset": lambda *_: {"address": 64},
    "lies outside": lambda *_: {"address": 1 << 60},
    "the DPA's own heap": lambda rig, _: {"address": rig.process.to_device(rig.words).address},
    "read-only": read_only_window,
}


@pytest.mark.parametrize("cause", BAD_KEYS)
def test_a_bad_key_names_its_cause(device, rig, request, cause):
    fields = BAD_KEYS[cause](rig, request.addfinalizer)
    with pytest.raises(dp.KernelFault) as fault:
        rig.submit("store", mended=True, **fields).result()
    assert cause in fault.value.findings[0].message
    expect(device, False, ("window-bad-key", "store"))
    assert not rig.words.any()


@twins
def test_a_window_is_closed_under_a_kernel(device, rig, mended):
    polling = rig.submit("read_after_request")
    rig.await_reply(1)
    if mended:
        rig.words[REQUEST] = 1
        polling.result()
    rig.window.close()
    assert ("has been closed" in str(polling.exception())) != mended
    expect(device, mended, ("window-bad-key", "await"))


@pytest.fixture
def ctx(device):
    return device.context(PROGRAM)


def mapped(ctx, count=16):
    words = dp.host_array(count, np.uint64)
    mmap = ctx.mmap(words)
    return words, (mmap, mmap.address)


@twins
def test_an_external_pointer_needs_a_write_back(device, ctx, mended):
    words, where = mapped(ctx)
    ctx.launch("store_external", *where, mended).result()
    assert words[0] == (7 if mended else 0)
    expect(device, mended, ("window-no-writeback", "store_external"))


def test_an_external_pointer_into_a_buffer_array(device, ctx):
    words, (mmap, _) = mapped(ctx)
    ctx.launch("store_in_buffer", ctx.buffer_array(mmap, 2, 64), 1).result()
    assert (words.nonzero()[0].tolist(), device.findings) == ([8], [])


def test_an_external_pointer_does_not_reach_another_mmap(device, ctx):
    (_, (mmap, _)), (other, (_, address)) = mapped(ctx), mapped(ctx)
    with pytest.raises(dp.KernelFault, match="but the selected key is that of mmap 1"):
        ctx.launch("store_external", mmap, address, True).result()
    expect(device, False, ("window-bad-key", "store_external"))
    assert not other.any()


@twins
def test_an_external_pointer_outlives_a_switch(device, ctx, mended):
    (first, in_first), (second, in_second) = mapped(ctx), mapped(ctx)
    first[0], second[0] = 40, 2
    assert ctx.rpc("add_across", *in_first, *in_second, mended) == 42
    expect(device, mended, ("window-switched", "switched"))


@twins
def test_stores_to_an_extensions_mmap_are_lost(device, ctx, mended):
    extension = ctx.extend("fake_2")
    words, where = mapped(ctx if mended else extension)
    ctx.launch("store_external", *where, True).result()
    assert words[0] == (7 if mended else 0)
    expect(device, mended, ("window-extended-mmap", "external"))


@twins
def test_a_stale_read_names_the_thread_that_wrote(device, ctx, mended):
    words, where = mapped(ctx)
    stage = ctx.to_device(np.zeros(1, np.uint64))
    ctx.launch("hand_over", *where, stage, mended, threads=2).result()
    assert words[REPLY] == (7 if mended else 0)
    expect(device, mended, ("window-stale-read", "hand_over"), ("window-wrong-fence", "acquire"))
    if not mended:
        writer = f"rank 1 of 2, which stored at window_kernels.c:{line('other_thread')}"
        assert writer in str(device.findings[0])


def correct_programs(device):
    rig = Rig(device)
    hand_a_request_to(rig, "poll", mended=True)
    rig.words[:] = 0
    polling = rig.submit("poll_two_flags_of_one_line")
    for _ in range(5):
        assert not polling.done()
    rig.words[REQUEST + 1] = 1
    polling.result()

    box = dp.host_array(24, np.uint64)
    window = rig.process.window(box)
    where = {"window_id": window.id, "lkey": window.lkey, "address": window.address}
    job = rig.process.to_device(
        rig.process.struct("doca_py_window_job")(**where, count=8, factor=2)
    )
    rig.process.submit("doca_py_window_poll", job)
    box[16:] = 1
    for request in (1, 2, 2**64 - 1):
        box[REQUEST] = request
        device.wait_until(lambda request=request: box[REPLY] == request)
        assert len(job.read()) == job.nbytes
    rig.process.call("doca_py_window_scale", window.id, window.lkey, window.address + 128, 8, 3)
    assert box[16:].tolist() == [12] * 8

    ctx = device.context(PROGRAM)
    words, where = mapped(ctx)
    ctx.launch("store_rank", *where, threads=4).result()
    assert words[:4].tolist() == [0, 1, 2, 3]
    ctx.launch("flag_in_host_memory", *where, ctx.alloc(8), threads=2).result()
    assert words[REPLY] == 7
    assert device.findings == []


def test_correct_programs_raise_no_alarm_on_any_seed():
    for seed in range(100):
        with dp.open("fake", seed=seed, checks="all") as device:
            correct_programs(device)


def test_a_live_kernel_sees_a_plain_store_and_is_seen_without_the_library():
    with dp.open("fake", checks="all") as device:
        rig = Rig(device)
        rig.submit("poll", mended=True)
        for reply in (1, 2):
            deadline = time.monotonic() + 60
            while rig.words[REPLY] != reply and time.monotonic() < deadline:
                time.sleep(0.001)
            assert rig.words[REPLY] == reply
            rig.words[REQUEST] = 5
        assert device.findings == []
