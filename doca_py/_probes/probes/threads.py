"""What wakes a thread."""

from __future__ import annotations

from doca_py._probes.lab import KILLS_CONTEXT, Lab, probe
from doca_py._probes.puppets import Copier, Worker


@probe()
def notify_merge(lab: Lab) -> None:
    """Do three notifications that come during one activation wake the thread once more?"""
    worker = Worker(lab)
    worker.do("NOTIFY", target=lab.ctx.notification(worker.thread).handle, count=3)
    lab.note("further wakes", worker.wakes(at_least=2) - 1)


@probe()
def activation_merge(lab: Lab) -> None:
    """Do three activations that come while a FlexIO handler runs wake it once more?"""
    Wakes = lab.process.struct("probe_wakes")
    wakes = lab.process.to_device(Wakes())
    handler = lab.process.event_handler("probe_eager_handler", wakes)
    wakes.write(Wakes(activation_id=handler.activation_id))
    handler.activate()
    lab.eventually(lambda: lab.process.call("probe_load", wakes) > 1)
    lab.pause()
    lab.note("further wakes", lab.process.call("probe_load", wakes) - 1)


@probe(KILLS_CONTEXT)
def notify_before_run(lab: Lab) -> None:
    """Is a notification that comes before thread_run kept?"""
    worker = Worker(lab)
    worker.thread.notify()
    lab.attempt("wakes before run", worker.wakes)
    worker.thread.run()
    lab.attempt("wakes after run", worker.wakes)
    lab.attempt("a later notification", worker.do, "NOTHING")


@probe(KILLS_CONTEXT)
def completion_before_run(lab: Lab) -> None:
    """Does a completion that comes before thread_run wake the thread afterwards?"""
    sleeper = Worker(lab)
    Copier(lab, waking=sleeper).copy_line()
    lab.attempt("wakes before run", sleeper.wakes)
    sleeper.thread.run()
    lab.attempt("wakes after run", sleeper.wakes, 1)


@probe()
def rearm_with_unread(lab: Lab) -> None:
    """Does arming a completion that holds unread elements wake its thread at once?"""
    sleeper = Worker(lab)
    copier = Copier(lab, waking=sleeper)
    sleeper.thread.run()
    copier.copy_line()
    lab.note("wakes by the first element", sleeper.wakes(at_least=1))
    copier.copy_line()
    before = sleeper.wakes()
    lab.note("wakes by both, with no arming between", before)
    sleeper.do("ARM", target=copier.completion.handle)
    lab.note("wakes by arming", sleeper.wakes(at_least=before + 2) - before - 1)


@probe(KILLS_CONTEXT)
def thread_return(lab: Lab) -> None:
    """What becomes of a thread that returns, with neither reschedule nor finish?"""
    worker = Worker(lab)
    worker.do("RETURN")
    if lab.attempt("wakes", worker.wakes):
        worker.thread.notify()
        lab.attempt("wakes after another notification", worker.wakes)


@probe(KILLS_CONTEXT)
def restart_after_finish(lab: Lab) -> None:
    """Can a thread that has finished be made to run again?"""
    worker = Worker(lab)
    worker.do("FINISH")
    lab.pause()
    lab.attempt("thread_run", lab.driver.doca_dpa_thread_run, worker.thread.raw)
    worker.thread.notify()
    lab.attempt("wakes in all", worker.wakes)
    for call in ("stop", "start", "run"):
        function = getattr(lab.driver, f"doca_dpa_thread_{call}")
        lab.attempt(f"then thread_{call}", function, worker.thread.raw)
    worker.thread.notify()
    lab.attempt("wakes after that", worker.wakes)
