"""How the public names look to `repr`, `help`, pickle and `typing`."""

import inspect
import pickle
import subprocess
import sys
import typing

import pytest

import doca_py as dp
from tests.neutral.objects import PROGRAM


def methods(kind):
    for name in dir(kind):
        member = inspect.getattr_static(kind, name)
        member = getattr(member, "fget", getattr(member, "__func__", member))
        is_public = not name.startswith("_") or name.endswith("__")
        if is_public and inspect.isfunction(member) and member.__module__.startswith("doca_py"):
            yield member


@pytest.mark.parametrize("name", dp.__all__)
def test_a_public_name_belongs_to_the_package_and_has_type_hints(name):
    thing = getattr(dp, name)
    assert thing.__module__ == "doca_py"
    assert pickle.loads(pickle.dumps(thing)) is thing
    for each in [thing, *(methods(thing) if inspect.isclass(thing) else ())]:
        assert typing.get_type_hints(each).keys() >= inspect.get_annotations(each).keys()


def test_hints_name_the_public_classes():
    assert typing.get_type_hints(dp.Context.stream)["return"] is dp.Stream
    assert typing.get_type_hints(dp.open)["profile"] == dp.DeviceProfile | None
    assert typing.get_type_hints(dp.DeviceInfo)["limits"] == dp.Limits | None


def test_objects_report_the_package_before_their_class_is_named():
    script = """if True:
        import sys, doca_py as dp
        assert [name for name in sys.modules if name.startswith("doca_py.")] == []
        device = dp.open("fake")
        ctx = device.context()
        made = device, device.info, ctx, ctx.limits, ctx.mmap(bytes(64)).access, ctx.stream()
        assert {type(each).__module__ for each in made} == {"doca_py"}
    """
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.dpa_fake
def test_each_object_says_what_it_is(dpa_device):
    ctx, process = dpa_device.context(PROGRAM), dpa_device.flexio(PROGRAM)
    completion, gate, closed = ctx.completion(4), ctx.sync_event(), ctx.alloc(24)
    closed.close()
    future = ctx.launch("nothing", wait=(gate, 3))
    expected = {
        ctx: "<Context on fake_0, fake>",
        process: "<Process on fake_0, fake>",
        completion: f"<Completion with handle {completion.handle:#x}>",
        ctx.thread("worker"): "<Thread worker>",
        ctx.thread_group(3): "<ThreadGroup with 0 of 3 ranks taken>",
        process.command_queue(paused=True): "<CommandQueue paused, with 0 open tasks>",
    }
    assert {each: repr(each) for each in expected} == expected
    assert repr(closed).startswith("<DeviceBuffer of 24 bytes")
    assert repr(closed).endswith("(closed)>")
    assert repr(future).endswith("to reach 3: pending>")
    gate.set(3)
    future.result()
    assert repr(future) == "<DeviceFuture of the launch of nothing: done>"


def test_no_class_has_the_default_repr():
    classes = [thing for name in dp.__all__ if inspect.isclass(thing := getattr(dp, name))]
    assert [kind for kind in classes if kind.__repr__ is object.__repr__] == []


def test_a_misspelt_option_is_named():
    with pytest.raises(dp.ArgumentTypeError, match="no option 'sead'"):
        dp.open("fake", sead=1)
