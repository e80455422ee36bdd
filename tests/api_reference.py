"""Writes docs/api.md from the docstrings: `python -m tests.api_reference`."""

import inspect
from pathlib import Path

import doca_py as dp

PAGE = Path(__file__).parents[1] / "docs" / "api.md"

SECTIONS = {
    "Devices": "open devices Device DeviceInfo Limits",
    "Programs": "Program LoadedProgram Struct sizeof dtype",
    "Contexts and memory": "Context DeviceBuffer host_array Mmap Access DeviceFuture SyncEvent",
    "Threads": "Thread ThreadGroup Notification Completion AsyncOps HashTable BufferArray",
    "RDMA": "Rdma Connection RemoteMmap RemoteSyncEvent",
    "Message queues and host memory": "MessageCompletion QueueToDpa QueueFromDpa PciExport",
    "Verbs": "QueuePair SharedReceiveQueue",
    "Streams": "Stream Event",
    "FlexIO": "Process Window CommandQueue MessageStream EventHandler",
    "Packets": (
        "ReceiveQueue SendQueue CompletionQueue HostBuffers SteeringRule Wire "
        "read_capture write_capture"
    ),
    "The fake": "explore Finding Faults DeviceProfile Debug StackUse Hotspots Hotspot",
    "Errors": (
        "Error ArgumentTypeError ArgumentValueError UnknownNameError ClosedError StateError "
        "BackendError BuildError DocaError KernelFault WaitTimeout FindingsError DpaWarning"
    ),
}

INTRODUCTION = """\
# API reference

Every public name, generated from the docstrings by `python -m tests.api_reference`. All are
reached as `dp.NAME` after `import doca_py as dp`, and any other module or name is private.
Objects come from the methods of their parents, not from their classes.

Every object that is marked *closes* works in `with` and has these members:
"""
SHARED = ("close", "closed", "raw")


def prose(thing):
    text = " ".join((inspect.getdoc(thing) or "").split())
    assert text, f"{thing} has no docstring"
    return text.replace("|", "\\|")


def call(name, function):
    parameters = [
        parameter.replace(annotation=parameter.empty)
        for parameter in inspect.signature(function).parameters.values()
        if parameter.name not in ("self", "unknown")
    ]
    return f"`{name}{inspect.Signature(parameters)}`".replace("(/, ", "(")


def member_table(kind, names):
    rows = ["| Member | Meaning |", "|---|---|"]
    for name in names:
        member = getattr(kind, name)
        title = call(name, member) if callable(member) else f"`{name}`"
        rows.append(f"| {title} | {prose(member)} |")
    return "\n".join(rows)


def members(kind):
    """What our own classes define, the class's own first."""
    names = {}
    for base in kind.__mro__:
        for name, member in vars(base).items():
            ours = base.__module__.startswith("doca_py") and not name.startswith("_")
            described = inspect.isfunction(member) or isinstance(member, (property, classmethod))
            if ours and described and name not in SHARED:
                names[name] = None
    return list(names)


def fields(kind):
    defaults = {name: getattr(kind, name, None) for name in getattr(kind, "__match_args__", ())}
    if kind is dp.DeviceProfile:
        defaults = vars(kind())
    if kind is dp.Access:
        defaults = dict.fromkeys(kind.__members__)
    return ", ".join(
        f"`{name}={value!r}`" if isinstance(value, (int, float)) else f"`{name}`"
        for name, value in defaults.items()
    )


def entry(name):
    thing = getattr(dp, name)
    if not inspect.isclass(thing):
        return [f"### {call(name, thing)}", prose(thing)]
    title = call(name, thing) if thing is dp.Program else f"`{name}`"
    parts = [f"### {title}", prose(thing) + (" *Closes.*" if hasattr(thing, "closed") else "")]
    if issubclass(thing, BaseException):
        bases = [base.__name__.replace("_Explained", "") for base in thing.__bases__]
        parts[-1] += " Derives from " + " and ".join(f"`{base}`" for base in bases) + "."
    if listed := fields(thing):
        parts.append(f"Fields: {listed}.")
    if names := members(thing):
        parts.append(member_table(thing, names))
    return parts


def render():
    parts = [INTRODUCTION.rstrip(), member_table(dp.Device, SHARED)]
    for section, names in SECTIONS.items():
        parts += [f"## {section}", *(part for name in names.split() for part in entry(name))]
    return "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    PAGE.write_text(render())
