"""What wakes a thread."""

from __future__ import annotations

from doca_py._probes.context import KILLS_CONTEXT, ProbeContext, probe
from doca_py._probes.remote_kernels import Copier, Worker


@probe()
def notify_merge(env: ProbeContext) -> None:
    """Do three notifications that come during one activation wake the thread once more?"""
    worker = Worker(env)
    worker.do("NOTIFY", target=env.ctx.notification(worker.thread).handle, count=3)
    env.note("further wakes", worker.wakes(at_least=2) - 1)


@probe()
def activation_merge(env: ProbeContext) -> None:
    """Do three activations that come while a FlexIO handler runs wake it once more?"""
    Wakes = env.process.struct("probe_wakes")
    wakes = env.process.to_device(Wakes())
    handler = env.process.event_handler("probe_eager_handler", wakes)
    wakes.write(Wakes(activation_id=handler.activation_id))
    handler.activate()
    env.eventually(lambda: env.process.call("probe_load", wakes) > 1)
    env.pause()
    env.note("further wakes", env.process.call("probe_load", wakes) - 1)


@probe(KILLS_CONTEXT)
def notify_before_run(env: ProbeContext) -> None:
    """Is a notification that comes before thread_run kept?"""
    worker = Worker(env)
    worker.thread.notify()
    env.attempt("wakes before run", worker.wakes)
    worker.thread.run()
    env.attempt("wakes after run", worker.wakes)
    env.attempt("a later notification", worker.do, "NOTHING")


@probe(KILLS_CONTEXT)
def completion_before_run(env: ProbeContext) -> None:
    """Does a completion that comes before thread_run wake the thread afterwards?"""
    sleeper = Worker(env)
    Copier(env, waking=sleeper).copy_line()
    env.attempt("wakes before run", sleeper.wakes)
    sleeper.thread.run()
    env.attempt("wakes after run", sleeper.wakes, 1)


@probe()
def rearm_with_unread(env: ProbeContext) -> None:
    """Does arming a completion that holds unread elements wake its thread at once?"""
    sleeper = Worker(env)
    copier = Copier(env, waking=sleeper)
    sleeper.thread.run()
    copier.copy_line()
    env.note("wakes by the first element", sleeper.wakes(at_least=1))
    copier.copy_line()
    before = sleeper.wakes()
    env.note("wakes by both, with no arming between", before)
    sleeper.do("ARM", target=copier.completion.handle)
    env.note("wakes by arming", sleeper.wakes(at_least=before + 2) - before - 1)


@probe(KILLS_CONTEXT)
def thread_return(env: ProbeContext) -> None:
    """What becomes of a thread that returns, with neither reschedule nor finish?"""
    worker = Worker(env)

    def wakes() -> int:
        worker.do("RETURN")
        return worker.wakes()

    if env.attempt("wakes", wakes):
        worker.thread.notify()
        env.attempt("wakes after another notification", worker.wakes)


@probe(KILLS_CONTEXT)
def handler_return(env: ProbeContext) -> None:
    """What becomes of a FlexIO process whose handler returns?"""
    count = env.process.to_device(bytes(8))
    handler = env.process.event_handler("probe_returning_handler", count)

    def activations() -> int:
        handler.activate()
        env.pause()
        return env.process.call("probe_load", count)

    env.attempt("activations", activations)
    env.note("process status", env.process.error_status)


@probe(KILLS_CONTEXT)
def restart_after_finish(env: ProbeContext) -> None:
    """Can a thread that has finished be made to run again?"""
    worker = Worker(env)
    worker.do("FINISH")
    env.pause()
    env.attempt("thread_run", env.driver.doca_dpa_thread_run, worker.thread.raw)
    worker.thread.notify()
    env.attempt("wakes in all", worker.wakes)
    for call in ("stop", "start", "run"):
        function = getattr(env.driver, f"doca_dpa_thread_{call}")
        env.attempt(f"then thread_{call}", function, worker.thread.raw)
    worker.thread.notify()
    env.attempt("wakes after that", worker.wakes)
