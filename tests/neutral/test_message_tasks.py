"""Message queues through `device.driver`. On the native backend, C calls these callbacks."""

import pytest

import doca_py as dp
from tests.neutral.message_ends import FLUSH, PROGRAM, QUIET

TASK_DATA, CTX_DATA = 2**64 - 2, 2**63 + 1


class Comch:
    """The driver, where a name with no `doca_` is one of Comch's."""

    def __init__(self, driver):
        self._driver = driver

    def __getattr__(self, name):
        return getattr(self._driver, name if name.startswith("doca_") else f"doca_comch_{name}")


class Queue:
    """A queue with one end on each side, and a pool of two tasks. `events` has the callbacks."""

    def __init__(self, ctx, on_dpa):
        self.ctx, self.events, self.tasks = ctx, [], []
        self.c = c = Comch(ctx.device.driver)
        self.engine, self.msgq = c.doca_pe_create(), c.msgq_create(ctx.device.raw)
        getattr(c, f"msgq_set_dpa_{on_dpa}")(self.msgq, ctx.raw)
        c.msgq_start(self.msgq)
        self.consumer = c.msgq_consumer_create(self.msgq)
        self.producer = c.msgq_producer_create(self.msgq)
        self.there, self.here = c.consumer_as_ctx(self.consumer), c.producer_as_ctx(self.producer)
        if on_dpa == "consumer":
            self.completion = ctx.message_completion(4, thread=ctx.thread("echo", 0))
            c.consumer_set_completion(self.consumer, self.completion.raw, 0)
            c.consumer_set_dev_max_num_recv(self.consumer, 4)
            c.producer_task_send_set_conf(self.producer, self.note("ok"), self.note("error"), 2)
        else:
            self.here, self.there = self.there, self.here
            callbacks = self.note("ok"), self.note("error")
            c.consumer_task_post_recv_set_conf(self.consumer, *callbacks, 2)
            c.producer_set_dev_max_num_send(self.producer, 4)
            c.producer_dpa_completion_attach(self.producer, ctx.completion(4).raw)
        c.doca_ctx_set_datapath_on_dpa(self.there, ctx.raw)
        c.doca_pe_connect_ctx(self.engine, self.here)
        c.doca_ctx_set_user_data(self.here, CTX_DATA)
        c.doca_ctx_start(self.there)
        c.doca_ctx_start(self.here)
        self.id = c.consumer_get_id(self.consumer)

    def note(self, outcome):
        return lambda *arguments: self.events.append((outcome, *arguments))

    def send_task(self, data=b"x", to=None):
        send = self.c.producer_task_send_alloc_init(self.producer, None, data, to or self.id)
        self.tasks.append(self.c.producer_task_send_as_task(send))
        return send, self.tasks[-1]

    def receive_task(self):
        receive = self.c.consumer_task_post_recv_alloc_init(self.consumer, None)
        self.tasks.append(self.c.consumer_task_post_recv_as_task(receive))
        return receive, self.tasks[-1]

    def grant(self, count):
        self.ctx.rpc("grant", self.c.consumer_get_dpa_handle(self.consumer), count)

    def progress_until(self, done, timeout=None):
        def progressed():
            return (self.c.doca_pe_progress(self.engine), done())[1]

        self.ctx.device.wait_until(progressed, timeout=timeout)

    def state(self):
        number, constant = self.c.doca_ctx_get_state(self.here), self.ctx.device.driver.constant
        states = ("IDLE", "RUNNING", "STOPPING")
        return next(name for name in states if constant(f"DOCA_CTX_STATE_{name}") == number)

    def close(self):
        c = self.c
        for task in self.tasks:
            c.doca_task_free(task)
        if self.state() == "RUNNING":
            c.doca_ctx_stop(self.here)
        self.progress_until(lambda: self.state() == "IDLE")
        c.doca_ctx_stop(self.there)
        c.producer_destroy(self.producer)
        c.consumer_destroy(self.consumer)
        c.msgq_stop(self.msgq)
        c.msgq_destroy(self.msgq)
        c.doca_pe_destroy(self.engine)


@pytest.fixture
def to_dpa(dpa_device):
    yield (queue := Queue(dpa_device.context(PROGRAM), "consumer"))
    queue.close()


@pytest.fixture
def from_dpa(dpa_device):
    yield (queue := Queue(dpa_device.context(PROGRAM), "producer"))
    queue.close()


def refused(status, call, *args):
    with pytest.raises(dp.DocaError) as error:
        call(*args)
    assert error.value.name == f"DOCA_ERROR_{status}"


def test_a_send_calls_back_with_its_task_and_both_unions(to_dpa):
    send, task = to_dpa.send_task()
    to_dpa.c.doca_task_set_user_data(task, TASK_DATA)
    to_dpa.grant(1)
    to_dpa.c.doca_task_submit(task)
    to_dpa.progress_until(lambda: to_dpa.events)
    assert to_dpa.events == [("ok", send, TASK_DATA, CTX_DATA)]


def test_a_receive_calls_back_with_its_task_and_both_unions(from_dpa):
    c, (receive, task) = from_dpa.c, from_dpa.receive_task()
    c.doca_task_set_user_data(task, TASK_DATA)
    c.doca_task_submit(task)
    producer = c.producer_get_dpa_handle(from_dpa.producer)
    from_dpa.ctx.rpc("post", producer, from_dpa.id, 1, 3, FLUSH | QUIET)
    from_dpa.progress_until(lambda: from_dpa.events)
    assert from_dpa.events == [("ok", receive, TASK_DATA, CTX_DATA)]
    assert c.consumer_task_post_recv_get_imm_data(receive) == bytes(3)
    sender = c.consumer_task_post_recv_get_producer_id(receive)
    assert sender == c.producer_get_id(from_dpa.producer)


def test_an_end_is_idle_only_once_its_tasks_have_failed_and_been_freed(from_dpa):
    c, receives = from_dpa.c, [from_dpa.receive_task()[0] for _ in range(2)]
    refused("NO_MEMORY", from_dpa.receive_task)
    for task in from_dpa.tasks:
        c.doca_task_submit(task)
    refused("IN_PROGRESS", c.doca_ctx_stop, from_dpa.here)
    from_dpa.progress_until(lambda: len(from_dpa.events) == 2)
    assert [event[:2] for event in from_dpa.events] == [("error", each) for each in receives]
    assert from_dpa.state() == "STOPPING"
    refused("BAD_STATE", c.consumer_destroy, from_dpa.consumer)


def test_calls_out_of_order_get_their_documented_statuses(to_dpa):
    c, completion = to_dpa.c, to_dpa.completion.raw
    refused("BAD_STATE", c.msgq_start, to_dpa.msgq)
    refused("BAD_STATE", c.msgq_set_max_num_consumers, to_dpa.msgq, 2)
    refused("INVALID_VALUE", c.msgq_consumer_create, to_dpa.msgq)
    refused("IN_USE", c.msgq_stop, to_dpa.msgq)
    refused("BAD_STATE", c.consumer_set_imm_data_len, to_dpa.consumer, 8)
    refused("BAD_STATE", c.consumer_completion_start, completion)
    refused("IN_USE", c.consumer_completion_stop, completion)
    refused("BAD_STATE", c.consumer_completion_destroy, completion)
    stopped = c.msgq_create(to_dpa.ctx.device.raw)
    refused("BAD_STATE", c.msgq_producer_create, stopped)
    refused("BAD_STATE", c.msgq_stop, stopped)
    refused("NOT_SUPPORTED", c.msgq_start, stopped)
    c.msgq_destroy(stopped)


@pytest.mark.dpa_fake
def test_a_send_that_is_refused_stays_with_its_caller(to_dpa):
    c, (send, task) = to_dpa.c, to_dpa.send_task(bytes(33))
    refused("INVALID_VALUE", c.doca_task_submit, task)
    c.producer_task_send_set_imm_data(send, b"fits")
    refused("AGAIN", c.doca_task_submit, task)
    to_dpa.grant(1)
    refused("INVALID_VALUE", c.doca_task_submit, to_dpa.send_task(to=9)[1])
    c.doca_task_submit(task)
    refused("BAD_STATE", c.doca_task_submit, task)
    to_dpa.progress_until(lambda: to_dpa.events)


@pytest.mark.dpa_fake
def test_a_send_task_reads_its_data_when_it_is_submitted(to_dpa):
    data = bytearray(b"\1")
    _, task = to_dpa.send_task(data)
    data[0] = 2
    to_dpa.grant(1)
    to_dpa.c.doca_task_submit(task)
    data[0] = 3
    to_dpa.progress_until(lambda: to_dpa.events)
    consumer = to_dpa.c.consumer_get_dpa_handle(to_dpa.consumer)
    assert to_dpa.ctx.rpc("wait_for_message", to_dpa.completion, consumer) == 2


@pytest.mark.dpa_fake
def test_tasks_wait_for_their_flush_and_callbacks_for_their_report(to_dpa):
    c, (first, second) = to_dpa.c, [to_dpa.send_task()[1] for _ in range(2)]
    device = to_dpa.ctx.device
    to_dpa.grant(2)

    def nothing_is_reported():
        with pytest.raises(dp.WaitTimeout):
            to_dpa.progress_until(lambda: to_dpa.events, timeout=0.01)

    device.silence("thread-not-run")
    c.doca_task_submit_ex(first, device.driver.constant("DOCA_TASK_SUBMIT_FLAG_OPTIMIZE_REPORTS"))
    nothing_is_reported()
    assert "0 pending, 0 not acknowledged, of 4" in device.describe()
    c.doca_ctx_flush_tasks(to_dpa.here)
    device.wait_until(lambda: "1 pending" in device.describe())
    nothing_is_reported()
    c.doca_task_submit(second)
    to_dpa.progress_until(lambda: len(to_dpa.events) == 2)
    assert [event[0] for event in to_dpa.events] == ["ok", "ok"]
