"""DOCA's state machines and error codes, through `device.driver`."""

import inspect
import types

import numpy as np
import pytest

import doca_py as dp
from tests.fake.support import BEHAVIOUR, context

INFO = 50


class Calls:
    """The driver, with "doca_" and "doca_dpa_" left off the names."""

    def __init__(self, driver):
        self._driver = driver

    def __getattr__(self, name):
        return getattr(self._driver, f"doca_dpa_{name}", None) or getattr(
            self._driver, f"doca_{name}"
        )


@pytest.fixture
def rig():
    """A started context `dpa`, an unstarted one `cold`, and ways to make the rest."""
    with context(seed=0) as ctx:
        c = Calls(ctx.device.driver)
        r = types.SimpleNamespace(c=c, ctx=ctx, dev=ctx.device.raw, app=c.get_app(ctx.raw))
        r.kernel = c.thread_get_func_arg(ctx.thread("again", 0).raw)[0]
        r.own = c.dev_open(c.devinfo_create_list()[0])
        r.dpa, r.cold = c.create(r.own), c.create(r.own)
        c.set_app(r.dpa, r.app)
        c.start(r.dpa)
        yield r


def thread(r, dpa=None, *, started=True):
    made = r.c.thread_create(dpa or r.dpa)
    r.c.thread_set_func_arg(made, r.kernel, 0)
    if started:
        r.c.thread_start(made)
    return made


def completion(r, owner=None, *, started=True):
    made = r.c.completion_create(r.dpa, 8)
    if owner:
        r.c.completion_set_thread(made, owner)
    if started:
        r.c.completion_start(made)
    return made


def ops(r, queue=None, *, started=False):
    made = r.c.async_ops_create(r.dpa, 8, 0)
    if queue:
        r.c.async_ops_attach(made, queue)
    if started:
        r.c.async_ops_start(made)
    return made


def group(r, *threads, size=1, started=False):
    made = r.c.thread_group_create(r.dpa, size)
    for rank, member in enumerate(threads):
        r.c.thread_group_set_thread(made, member, rank)
    if started:
        for member in threads:
            r.c.thread_start(member)
        r.c.thread_group_start(made)
    return made


def mmap(r, *, heap=None, dev=True, started=False):
    made = r.c.mmap_create()
    if heap:
        r.c.mmap_set_dpa_memrange(made, r.dpa, heap, 64)
    else:
        r.c.mmap_set_memrange(made, dp.host_array(64), 64)
        if dev:
            r.c.mmap_add_dev(made, r.own)
    if started:
        r.c.mmap_start(made)
    return made


def event(r, *, started=True):
    made = r.c.sync_event_create()
    r.c.sync_event_add_publisher_location_cpu(made, r.own)
    r.c.sync_event_add_subscriber_location_dpa(made, r.dpa)
    if started:
        r.c.sync_event_start(made)
    return made


def device(r, index):
    return r.c.dev_open(r.c.devinfo_create_list()[index])


def extension(r):
    return r.c.device_extend(r.dpa, device(r, 2))


def heap(r):
    return r.c.mem_alloc(r.dpa, 64)


def after(handle, *steps):
    for step in steps:
        step(handle)
    return handle


def pinned(r, eu):
    made, affinity = thread(r, started=False), r.c.eu_affinity_create(r.dpa)
    r.c.eu_affinity_set(affinity, eu)
    r.c.thread_set_affinity(made, affinity)
    return made


def channelled(r):
    made = thread(r, started=False)
    r.c.thread_set_event_channel_enabled(made, 1)
    return after(made, r.c.thread_start)


def unstarted(r):
    return thread(r, started=False)


def notification(r, owner):
    return r.c.notification_completion_create(r.dpa, owner)


LAUNCH = "kernel_launch_update_set"
REFUSALS = {
    "BAD_STATE": [
        ("set_app", lambda r: (r.dpa, r.app)),
        ("set_log_level", lambda r: (r.dpa, INFO)),
        ("log_file_set_path", lambda r: (r.dpa, "unused")),
        ("trace_file_set_path", lambda r: (r.dpa, "unused")),
        ("mem_alloc", lambda r: (r.cold, 64)),
        ("mem_free", lambda r: (r.cold, heap(r))),
        ("memset", lambda r: (r.cold, heap(r), 0, 8)),
        ("h2d_memcpy", lambda r: (r.cold, heap(r), bytes(8), 8)),
        ("d2h_memcpy", lambda r: (r.cold, bytearray(8), heap(r), 8)),
        ("rpc", lambda r: (r.cold, r.kernel)),
        (LAUNCH, lambda r: (r.cold, None, 0, None, 0, 1, r.kernel, 0)),
        ("get_dpa_handle", lambda r: (r.cold,)),
        ("device_extend", lambda r: (r.cold, device(r, 2))),
        ("device_extend", lambda r: (extension(r), device(r, 2))),
        ("thread_set_func_arg", lambda r: (thread(r), r.kernel, 0)),
        ("thread_set_local_storage", lambda r: (thread(r), heap(r))),
        ("thread_set_affinity", lambda r: (thread(r), r.c.eu_affinity_create(r.dpa))),
        ("thread_start", lambda r: (r.c.thread_create(r.dpa),)),
        ("thread_start", lambda r: (thread(r, r.cold, started=False),)),
        ("thread_run", lambda r: (unstarted(r),)),
        ("thread_get_id", lambda r: (unstarted(r),)),
        ("thread_destroy", lambda r: (after(thread(r), lambda t: completion(r, t)),)),
        ("completion_set_thread", lambda r: (completion(r), thread(r))),
        ("completion_start", lambda r: (r.c.completion_create(r.cold, 8),)),
        ("completion_start", lambda r: (completion(r, unstarted(r), started=False),)),
        ("completion_get_dpa_handle", lambda r: (completion(r, started=False),)),
        ("completion_destroy", lambda r: (after(completion(r), lambda c: ops(r, c)),)),
        ("notification_completion_start", lambda r: (notification(r, unstarted(r)),)),
        ("notification_completion_get_dpa_handle", lambda r: (notification(r, thread(r)),)),
        ("async_ops_attach", lambda r: (ops(r, completion(r), started=True), completion(r))),
        ("async_ops_start", lambda r: (ops(r),)),
        ("async_ops_start", lambda r: (ops(r, completion(r, started=False)),)),
        ("async_ops_get_dpa_handle", lambda r: (ops(r, completion(r)),)),
        ("thread_group_set_thread", lambda r: (group(r), thread(r), 0)),
        (
            "thread_group_set_thread",
            lambda r: (group(r, unstarted(r), started=True), unstarted(r), 0),
        ),
        (
            "thread_group_set_thread",
            lambda r: (group(r), after(unstarted(r), lambda t: group(r, t)), 0),
        ),
        ("thread_group_start", lambda r: (group(r),)),
        ("thread_group_start", lambda r: (group(r, unstarted(r)),)),
        ("mmap_set_memrange", lambda r: (mmap(r, started=True), bytearray(8), 8)),
        ("mmap_set_permissions", lambda r: (mmap(r, started=True), 0)),
        ("mem_free", lambda r: (r.dpa, after(heap(r), lambda h: mmap(r, heap=h, started=True)))),
        ("sync_event_get", lambda r: (event(r, started=False),)),
    ],
    "NOT_PERMITTED": [
        ("set_log_level", lambda r: (extension(r), INFO)),
        ("mmap_set_memrange", lambda r: (mmap(r), bytearray(8), 8)),
        ("mmap_add_dev", lambda r: (mmap(r, started=True), r.dev)),
        ("mmap_add_dev", lambda r: (mmap(r, heap=heap(r)), r.own)),
        ("mmap_dev_get_dpa_handle", lambda r: (mmap(r), r.own)),
        ("mmap_start", lambda r: (r.c.mmap_create(),)),
    ],
    "NOT_FOUND": [("mmap_dev_get_dpa_handle", lambda r: (mmap(r, started=True), device(r, 1)))],
    "ALREADY_EXIST": [("mmap_add_dev", lambda r: (mmap(r), r.own))],
    "OPERATING_SYSTEM": [
        ("log_file_set_path", lambda r: (r.cold, f"{__file__}/log")),
        ("trace_file_set_path", lambda r: (r.cold, f"{__file__}/log")),
    ],
    "IN_USE": [
        ("stop", lambda r: (after(r.dpa, r.c.thread_create),)),
        ("stop", lambda r: (after(r.dpa, lambda _: completion(r)),)),
        ("stop", lambda r: (after(r.dpa, lambda _: extension(r)),)),
        ("destroy", lambda r: (after(r.dpa, lambda _: event(r)),)),
        ("dev_close", lambda r: (r.own,)),
    ],
    "NOT_SUPPORTED": [
        ("create", lambda r: (device(r, 2),)),
        ("notification_completion_start", lambda r: (notification(r, channelled(r)),)),
    ],
    "DRIVER": [
        ("thread_start", lambda r: (pinned(r, 190),)),
        ("mem_alloc", lambda r: (r.dpa, 2**30 + 1)),
        ("rpc", lambda r: (r.dpa, r.kernel, 0)),
        ("mem_free", lambda r: (r.dpa, heap(r) + 8)),
        ("mem_free", lambda r: (r.dpa, after(heap(r), lambda h: r.c.mem_free(r.dpa, h)))),
        ("h2d_memcpy", lambda r: (r.dpa, heap(r), bytes(65), 65)),
    ],
    "INVALID_VALUE": [
        ("mem_alloc", lambda r: (r.dpa, 0)),
        ("start", lambda r: (r.cold,)),
        (LAUNCH, lambda r: (r.dpa, None, 255, None, 0, 1, r.kernel, 0)),
        ("d2h_memcpy", lambda r: (r.dpa, bytearray(8), heap(r), 16)),
        ("completion_create", lambda r: (r.dpa, 0)),
        ("completion_create", lambda r: (r.dpa, 2**16 + 1)),
        ("async_ops_create", lambda r: (r.dpa, 8, 2**24)),
        (LAUNCH, lambda r: (r.dpa, None, 0, None, 0, 129, r.kernel, 0)),
        (LAUNCH, lambda r: (r.dpa, event(r), 255, None, 0, 1, r.kernel, 0)),
        (LAUNCH, lambda r: (r.dpa, None, 0, None, 0, 1, r.kernel)),
        ("thread_start", lambda r: (completion(r),)),
        ("thread_run", lambda r: (after(thread(r), r.c.thread_destroy),)),
        ("sync_event_start", lambda r: (r.c.sync_event_create(),)),
    ],
}


@pytest.mark.parametrize(
    ("status", "name", "prepare"),
    [
        pytest.param(status, name, prepare, id=f"{name}-{status}")
        for status, calls in REFUSALS.items()
        for name, prepare in calls
    ],
)
def test_a_call_out_of_order_is_refused(rig, status, name, prepare):
    arguments = prepare(rig)
    with pytest.raises(dp.DocaError) as raised:
        getattr(rig.c, name)(*arguments)
    assert raised.value.name == f"DOCA_ERROR_{status}"
    assert raised.value.function.endswith(name)


def test_no_call_crashes_on_a_null_destroyed_or_wrong_handle(rig):
    driver = rig.ctx.device.driver
    plain = {"int": 1, "str | None": "x", "bytes": b"x", "HostBuffer": bytearray(8)}
    handles = [None, 7, object(), after(thread(rig), rig.c.thread_destroy), completion(rig)]
    accepted = set()
    for name in (name for name in dir(driver) if name.startswith("doca_")):
        parameters = inspect.signature(getattr(driver, name)).parameters.values()
        kinds = [p.annotation for p in parameters if p.kind is not p.VAR_POSITIONAL]
        for index, handle in enumerate(handles if "Handle" in kinds else ()):
            try:
                getattr(driver, name)(*(plain.get(kind, handle) for kind in kinds))
            except (dp.DocaError, dp.BackendError):
                continue
            if index < 4:
                accepted.add(name)
    assert accepted == {"doca_log_backend_create_with_file_sdk"}


def test_teardown_in_the_documented_order_releases_everything(rig):
    c, owner, memory = rig.c, thread(rig), heap(rig)
    queue = completion(rig, owner)
    copies, mapped, extended = ops(rig, queue, started=True), mmap(rig, heap=memory), extension(rig)
    c.async_ops_destroy(copies)
    c.completion_destroy(queue)
    c.thread_destroy(owner)
    c.mmap_destroy(mapped)
    c.mem_free(rig.dpa, memory)
    for dpa in (extended, rig.dpa, rig.cold):
        c.destroy(dpa)
    c.dev_close(rig.own)
    assert rig.ctx.device.describe().count("context") == 1


def test_a_second_start_and_a_second_stop_do_nothing(rig):
    c, owner, queue = rig.c, thread(rig), completion(rig)
    made = {"async_ops": ops(rig, queue, started=True), "completion": queue, "thread": owner}
    c.start(rig.dpa)
    for _ in range(2):
        c.thread_run(owner)
    for verb in ("start", "stop", "stop"):
        for kind, handle in made.items():
            getattr(c, f"{kind}_{verb}")(handle)
    c.stop(rig.cold)
    with pytest.raises(dp.DocaError, match="not started"):
        c.thread_get_id(owner)


def test_things_may_stop_before_their_users_and_are_destroyed_after_them(rig):
    c, owner = rig.c, thread(rig)
    queue = completion(rig, owner)
    user = ops(rig, queue, started=True)
    c.thread_run(owner)
    c.thread_stop(owner)
    c.completion_stop(queue)
    for destroy, handle in ((c.thread_destroy, owner), (c.completion_destroy, queue)):
        with pytest.raises(dp.DocaError, match=r"BAD_STATE.*still used"):
            destroy(handle)
    c.async_ops_destroy(user)
    c.completion_destroy(queue)
    c.thread_destroy(owner)


def test_an_affinity_a_group_and_its_threads_may_be_destroyed_while_in_use(rig):
    c, first, second = rig.c, pinned(rig, 5), thread(rig, started=False)
    both = group(rig, first, second, size=2, started=True)
    c.eu_affinity_destroy(c.thread_get_affinity(first))
    c.thread_destroy(second)
    c.thread_group_destroy(both)
    assert c.thread_get_id(first)


def test_heap_may_be_freed_under_a_stopped_mmap(rig):
    c, memory = rig.c, heap(rig)
    mapped = mmap(rig, heap=memory, started=True)
    c.mmap_stop(mapped)
    c.mem_free(rig.dpa, memory)
    with pytest.raises(dp.DocaError, match="freed at"):
        c.mmap_start(mapped)
    c.mmap_destroy(mapped)


def test_getters_return_what_was_set_and_sizes_round_up(rig):
    c, owner = rig.c, pinned(rig, 5)
    c.thread_set_local_storage(owner, 0x40)
    assert c.eu_affinity_get(c.thread_get_affinity(owner)) == 5
    assert c.thread_get_local_storage(owner) == 0x40
    assert c.completion_get_queue_size(c.completion_create(rig.dpa, 5)) == 8
    queue = c.async_ops_create(rig.dpa, 9, 2**24 - 1)
    assert (c.async_ops_get_queue_size(queue), c.async_ops_get_user_data(queue)) == (16, 2**24 - 1)
    assert c.get_log_level(rig.cold) == INFO


def test_host_waits_compare_the_masked_counter(rig):
    c, counter = rig.c, event(rig)
    c.sync_event_update_set(counter, 0x1F0)
    assert c.sync_event_update_add(counter, 3) == 0x1F0
    c.sync_event_wait_gt(counter, 2, 0xF)
    c.sync_event_wait_eq_yield(counter, 0xF3, 0xFF)
    c.sync_event_wait_neq(counter, 0x1F3, 0xFF)
    with pytest.raises(dp.WaitTimeout):
        c.sync_event_wait_gt(counter, 3, 0xF)


def test_in_the_fatal_state_work_is_refused_and_teardown_succeeds(rig):
    c, memory, counter, on_cpu = rig.c, heap(rig), event(rig), rig.ctx.sync_event().raw
    c.peek_at_last_error(rig.dpa)
    rig.ctx.device.faults.kill()
    for _ in range(2):
        with pytest.raises(dp.DocaError, match="BAD_STATE"):
            c.peek_at_last_error(rig.dpa)
    with pytest.raises(dp.DocaError, match="fatal state"):
        heap(rig)
    with pytest.raises(dp.KernelFault):
        rig.ctx.alloc(8)
    assert c.sync_event_get(on_cpu) == 0
    with pytest.raises(dp.DocaError, match="DRIVER"):
        c.sync_event_get(counter)  # it lies on the DPA, so reading it is an RPC
    c.sync_event_destroy(counter)
    c.mem_free(rig.dpa, memory)
    c.destroy(rig.dpa)


def test_heap_copies_through_doca_buffers(rig):
    c, host, memory = rig.c, dp.host_array(128), heap(rig)
    host[:] = np.arange(128)
    mapped, inventory = rig.ctx.mmap(host).raw, c.buf_inventory_create(2)
    c.buf_inventory_start(inventory)
    source = c.buf_inventory_buf_get_by_data(inventory, mapped, host[8:], 16)
    target = c.buf_inventory_buf_get_by_addr(inventory, mapped, host[64:], 64)
    with pytest.raises(dp.DocaError, match="NO_MEMORY"):
        c.buf_inventory_buf_get_by_addr(inventory, mapped, host, 8)
    with pytest.raises(dp.DocaError, match="NOT_PERMITTED"):
        c.mmap_destroy(mapped)
    c.h2d_buf_memcpy(rig.dpa, memory, source, 16)
    c.d2h_buf_memcpy(rig.dpa, target, memory, 16)
    assert host[64:81].tolist() == [*range(8, 24), 80]
    c.buf_dec_refcount(source)
    c.buf_dec_refcount(target)
    c.buf_inventory_destroy(inventory)


def test_an_ordinary_log_path_gets_the_lines(rig, tmp_path):
    c = rig.c
    c.set_app(rig.cold, rig.app)
    c.log_file_set_path(rig.cold, str(tmp_path / "log"))
    c.start(rig.cold)
    c.rpc(rig.cold, rig.app.function("report"), 9, 0)
    assert (tmp_path / "log").read_text() == "[DOCA][DPA DEVICE][WRN] value 9\n"


def test_an_event_channel_names_the_completion_that_fired(rig):
    c, ctx = rig.c, rig.ctx
    State, done = ctx.struct("state"), ctx.sync_event()
    args = ctx.alloc(dp.sizeof(State))
    owner = c.thread_create(ctx.raw)
    c.thread_set_func_arg(owner, rig.app.function("collect"), args.address)
    c.thread_set_event_channel_enabled(owner, 1)
    c.thread_set_max_num_completions_per_event_channel(owner, 2)
    c.thread_start(owner)
    queues = [c.completion_create(ctx.raw, 8) for _ in range(2)]
    for queue in queues:
        c.completion_set_thread(queue, owner)
        c.completion_start(queue)
    waits = c.async_ops_create(ctx.raw, 8, 0)
    c.async_ops_attach(waits, queues[1])
    c.async_ops_start(waits)
    handles = c.async_ops_get_dpa_handle(waits), c.completion_get_dpa_handle(queues[1])
    state = State(ops=handles[0], completion=handles[1], done=done, gate=done)
    args.write(state)
    c.thread_run(owner)
    ctx.rpc("wait_for_change", state, 9)
    done.wait(1)
    assert args.read(State).channel == c.completion_get_id(queues[1])
    c.async_ops_destroy(waits)
    for queue in queues:
        c.completion_destroy(queue)
    c.thread_destroy(owner)


def test_a_context_extends_onto_a_device_that_was_opened_apart():
    with dp.open("fake", device="fake_2") as other, context(BEHAVIOUR) as ctx:
        assert ctx.extend(other).rpc("sum", 2, 3) == 5
