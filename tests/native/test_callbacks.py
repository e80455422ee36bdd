"""Python callables as C callbacks. C calls them by their published types, with unions by value."""

import gc
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor

import pytest

import doca_py as dp
from tests.native.support import PROGRAM

pytestmark = pytest.mark.sdk

TASK_DATA, CTX_DATA = 2**64 - 2, 2**63 + 1
STATES = ("IDLE", "STARTING", "RUNNING", "STOPPING")


class Thing:
    def __init__(self, **attributes):
        vars(self).update(attributes)


class Library:
    """Stands in for the fake behind the C functions, and completes tasks when it is told to."""

    def __init__(self, control):
        self.due = []
        names = [name for name in vars(Library) if name.startswith("doca_")]
        control.wrap(names, lambda name, _, *args: getattr(self, name)(*args))
        for name in ("doca_comch_producer_as_ctx", "doca_comch_producer_task_send_as_task"):
            control.wrap([name], lambda _, __, thing: thing)
        for name in ("doca_task_free", "doca_comch_producer_destroy"):
            control.answer(name, None)

    def doca_comch_msgq_producer_create(self, msgq):
        return Thing()

    def doca_comch_producer_task_send_set_conf(self, producer, on_success, on_error, count):
        producer.callbacks = on_success, on_error

    def doca_comch_producer_task_send_alloc_init(self, producer, buf, data, consumer_id):
        return Thing(ctx=producer, data=data, fails=consumer_id == 0, user_data=0)

    def doca_comch_producer_task_send_get_imm_data(self, task):
        return task.data

    def doca_comch_producer_task_send_get_imm_data_len(self, task):
        return len(task.data)

    def doca_ctx_set_user_data(self, ctx, user_data):
        ctx.user_data = user_data

    doca_task_set_user_data = doca_ctx_set_user_data

    def doca_ctx_get_user_data(self, ctx):
        return ctx.user_data

    doca_task_get_user_data = doca_ctx_get_user_data

    def doca_ctx_set_state_changed_cb(self, ctx, callback):
        ctx.on_state = callback

    def doca_ctx_start(self, ctx):
        if ctx.on_state:
            ctx.on_state(ctx.user_data, ctx, 0, 2)

    def doca_task_get_ctx(self, task):
        return task.ctx

    def doca_task_submit(self, task):
        self.due.append(task)

    def doca_pe_progress(self, pe):
        due, self.due = self.due, []
        for task in due:
            task.ctx.callbacks[task.fails](task, task.user_data, task.ctx.user_data)
        return len(due) > 0


class Producer:
    def __init__(self, driver, on_success, on_error=None):
        self.driver = driver
        self.raw = driver.doca_comch_msgq_producer_create(None)
        driver.doca_comch_producer_task_send_set_conf(self.raw, on_success, on_error, 4)
        self.ctx = driver.doca_comch_producer_as_ctx(self.raw)
        driver.doca_ctx_set_user_data(self.ctx, CTX_DATA)

    def send(self, data=b"", consumer_id=1):
        driver = self.driver
        send = driver.doca_comch_producer_task_send_alloc_init(self.raw, None, data, consumer_id)
        task = driver.doca_comch_producer_task_send_as_task(send)
        driver.doca_task_set_user_data(task, TASK_DATA)
        driver.doca_task_submit(task)
        return send


@pytest.fixture
def driver(device, control):
    Library(control)
    return device.driver


def test_a_task_callback_gets_its_task_and_both_unions(driver):
    seen = []
    task = Producer(driver, lambda *args: seen.append(args)).send()
    assert driver.doca_pe_progress(None) == 1
    assert seen == [(task, TASK_DATA, CTX_DATA)]
    assert seen[0][0] in {task}


def test_user_data_comes_back_by_value_and_by_pointer(driver):
    producer = Producer(driver, None)
    task = driver.doca_comch_producer_task_send_as_task(producer.send())
    assert driver.doca_task_get_user_data(task) == TASK_DATA
    assert driver.doca_ctx_get_user_data(producer.ctx) == CTX_DATA


def test_a_state_callback_gets_the_installed_releases_states(driver):
    seen, ctx = [], Producer(driver, None).ctx
    driver.doca_ctx_set_state_changed_cb(ctx, lambda *args: seen.append(args))
    driver.doca_ctx_start(ctx)
    driver.doca_ctx_set_state_changed_cb(ctx, None)
    driver.doca_ctx_start(ctx)
    assert seen == [(CTX_DATA, ctx, 0, 102)]


def test_each_context_and_each_outcome_has_its_own_callable(driver):
    seen = []
    for index in range(40):
        producer = Producer(
            driver, lambda *_, i=index: seen.append(i), lambda *_, i=index: seen.append(-i)
        )
        producer.send(consumer_id=index % 2)
    gc.collect()
    driver.doca_pe_progress(None)
    assert seen == [index if index % 2 else -index for index in range(40)]


@pytest.mark.parametrize("on_main_thread", [True, False])
def test_a_callback_runs_on_the_callers_thread_and_may_call_the_driver(driver, on_main_thread):
    seen = []

    def sent(task, *_):
        data = driver.doca_comch_producer_task_send_get_imm_data(task)
        seen.append((threading.get_ident(), data))
        driver.doca_task_free(driver.doca_comch_producer_task_send_as_task(task))

    def run():
        producer = Producer(driver, sent)
        producer.send(b"a\0b")
        producer.send(b"")
        driver.doca_pe_progress(None)
        return threading.get_ident()

    with ThreadPoolExecutor() as pool:
        caller = run() if on_main_thread else pool.submit(run).result()
    assert seen == [(caller, b"a\0b"), (caller, b"")]


@pytest.mark.parametrize("kind", [TypeError, KeyboardInterrupt])
def test_the_first_exception_is_raised_when_c_returns(driver, caplog, kind):
    seen = []

    def sent(task, *_):
        seen.append(driver.doca_comch_producer_task_send_get_imm_data(task))
        raise kind(seen[-1].decode())

    producer = Producer(driver, sent)
    producer.send(b"first")
    producer.send(b"second")
    with pytest.raises(kind, match=r"^first$") as raised:
        driver.doca_pe_progress(None)
    assert raised.traceback[-1].name == "sent"
    assert seen == [b"first", b"second"]
    assert "second" in caplog.text
    assert driver.doca_pe_progress(None) == 0


def test_callables_live_until_their_context_is_destroyed(driver, control):
    def callback(*_):
        pass

    producer, alive = Producer(driver, callback), weakref.ref(callback)
    driver.doca_ctx_set_state_changed_cb(producer.ctx, callback)
    del callback
    control.fail("doca_comch_producer_destroy", "DOCA_ERROR_IN_USE")
    with pytest.raises(dp.DocaError):
        driver.doca_comch_producer_destroy(producer.raw)
    gc.collect()
    assert alive()
    control.answer("doca_comch_producer_destroy", None)
    driver.doca_comch_producer_destroy(producer.raw)
    gc.collect()
    assert not alive()


def test_a_callback_still_runs_inside_the_call_that_destroys_its_context(driver, control):
    seen, producer = [], Producer(driver, None)
    driver.doca_ctx_set_state_changed_cb(producer.ctx, lambda *args: seen.append(args[2:]))
    control.wrap(["doca_comch_producer_destroy"], lambda _, __, ctx: ctx.on_state(0, ctx, 2, 0))
    driver.doca_comch_producer_destroy(producer.raw)
    assert seen == [(102, 0)]


def test_immediate_data_is_held_until_its_task_is_freed(driver):
    data = bytearray(b"data")
    send = Producer(driver, None).send(data)
    with pytest.raises(BufferError):
        data.clear()
    driver.doca_task_free(driver.doca_comch_producer_task_send_as_task(send))
    data.clear()


def test_freeing_a_task_frees_it_under_both_of_its_types(driver, control):
    before = control.handles.live()
    producer = Producer(driver, None)
    driver.doca_task_free(driver.doca_comch_producer_task_send_as_task(producer.send()))
    driver.doca_comch_producer_destroy(producer.raw)
    assert control.handles.live() == before


def test_bad_callbacks_and_user_data_are_named(driver):
    with pytest.raises(TypeError, match="task_completion_cb must be callable, not int"):
        Producer(driver, 5)
    with pytest.raises(ValueError, match="doca_ctx_set_user_data"):
        driver.doca_ctx_set_user_data(None, 2**64)


def state_changes(backend):
    seen = []
    with dp.open(backend) as device:
        driver, ctx = device.driver, device.context(PROGRAM)
        states = {driver.constant(f"DOCA_CTX_STATE_{name}"): name for name in STATES}
        raw = driver.doca_rdma_as_ctx(ctx.rdma(completion=ctx.completion(8)).raw)

        def changed(user_data, which, before, after):
            assert (user_data, which) == (driver.doca_ctx_get_user_data(which), raw)
            seen.append((user_data, states[before], states[after]))

        driver.doca_ctx_stop(raw)
        driver.doca_ctx_set_user_data(raw, CTX_DATA)
        driver.doca_ctx_set_state_changed_cb(raw, changed)
        driver.doca_ctx_start(raw)
    return seen


def test_a_contexts_state_callback_gets_the_same_on_both_backends():
    seen = state_changes("native")
    assert seen == state_changes("fake")
    assert {user_data for user_data, _, _ in seen} == {CTX_DATA}
    assert (seen[0][1], seen[-1][2]) == ("IDLE", "IDLE")
    assert "RUNNING" in [after for _, _, after in seen]
