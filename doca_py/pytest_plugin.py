"""The pytest plugin: one suite for the fake and for a card.

pytest loads this in every project where doca_py is installed, so it holds only the options, the
markers and the fixtures. The rest is imported once a project asks for a device.
"""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator, Sequence
from importlib.machinery import ModuleSpec, PathFinder
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from doca_py import Context, Device, Process, Wire
    from doca_py._pytest.session import Session

_SETTINGS = {
    "backend": "auto (the default), fake, native or both. native and both fail without a card.",
    "device": "The card's PCI address or IB name.",
    "rdma_device": "The second function that RDMA needs on the Arm cores, for dpa_rdma_device.",
    "seed": "Run the fake repeatably, with this seed.",
    "seeds": "Run each test on this many seeds of the fake, counting up from the seed.",
    "checks": "The fake's checks: default, all, none, or codes with commas between them.",
    "release": "The DOCA release that the fake stands for, such as 2.10.",
    "mode": "The mode of the card that the fake stands for: dpu or nic.",
    "wire": "The network interface that is cabled to the card's port, for dpa_wire.",
    "timeout": "The default of every wait, in seconds.",
    "cov_file": "Where --dpa-cov writes LCOV (default: dpa-coverage.lcov).",
    "cov_fail_under": "Fail the run if less than this percentage of the kernels' lines ran.",
}
_SWITCHES = {
    "cov": "Report the line coverage of C kernels on the fake.",
    "jit": "Compile the hot code of kernels for the host, on the fake.",
}
_MARKERS = (
    "dpa_hardware: the test needs a card, and is skipped on the fake.",
    "dpa_fake(**options): the test needs the fake, opened with these options of dp.open.",
    "dpa_expect(*codes, strict=True): the fake may report these findings, and if strict it must.",
)
_DEVICE_FIXTURES = {"dpa_device", "dpa_class_device", "dpa_module_device", "dpa_session_device"}
_SESSION, _HOOKS = "doca_py-session", "doca_py-hooks"


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("dpa", "DPA kernels (doca_py)")
    for name, meaning in _SETTINGS.items():
        group.addoption(f"--dpa-{name.replace('_', '-')}", help=meaning)
        parser.addini(f"dpa_{name}", meaning, _ini_type(name), default="")
    for name, meaning in _SWITCHES.items():
        group.addoption(f"--dpa-{name}", action="store_true", help=meaning)
        parser.addini(f"dpa_{name}", meaning, type="bool", default=False)


def _ini_type(name: str) -> Any:
    if name == "checks":
        return "args"
    if name == "release":
        return "string"  # As a number, 2.10 would be 2.1.
    # In pytest's native TOML table a value must have its declared type, and 9.2 allows several.
    return str | int | float if getattr(pytest, "version_tuple", ()) >= (9, 2) else None


def pytest_load_initial_conftests(early_config: pytest.Config) -> None:
    def remove() -> None:
        sys.meta_path[:] = [each for each in sys.meta_path if each is not finder]

    sys.meta_path.insert(0, finder := _NoRewriteFinder())
    early_config.add_cleanup(remove)


def pytest_configure(config: pytest.Config) -> None:
    for marker in _MARKERS:
        config.addinivalue_line("markers", marker)
    names = [f"dpa_{name}" for name in (*_SETTINGS, *_SWITCHES)]
    if any(config.getoption(name) or config.getini(name) for name in names):
        _session(config)
    config.pluginmanager.register(_RunHooks(config), _HOOKS)


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    if _DEVICE_FIXTURES.intersection(metafunc.fixturenames):
        _session(metafunc.config).targets.parametrize(metafunc)


def pytest_runtest_setup(item: pytest.Item) -> None:
    marked = any(map(item.get_closest_marker, ("dpa_hardware", "dpa_fake", "dpa_expect")))
    if marked or _DEVICE_FIXTURES.intersection(getattr(item, "fixturenames", ())):
        _session(item.config).set_up(item)


@pytest.fixture
def dpa_device(request: pytest.FixtureRequest) -> Iterator[Device]:
    """An open device for this test alone. A finding that the test does not expect fails it."""
    yield from _session(request.config).own_device(request)


@pytest.fixture(scope="class")
def dpa_class_device(request: pytest.FixtureRequest) -> Iterator[Device]:
    """An open device that a class's tests share. A finding fails the test in which it occurs."""
    yield from _shared_device(request)


@pytest.fixture(scope="module")
def dpa_module_device(request: pytest.FixtureRequest) -> Iterator[Device]:
    """An open device that a module's tests share. A finding fails the test in which it occurs."""
    yield from _shared_device(request)


@pytest.fixture(scope="session")
def dpa_session_device(request: pytest.FixtureRequest) -> Iterator[Device]:
    """An open device that all tests share. A finding fails the test in which it occurs."""
    yield from _shared_device(request)


@pytest.fixture
def dpa_context(dpa_device: Device) -> Callable[..., Context]:
    """`dpa_context(program)` starts a DOCA DPA context, which closes with the test."""
    return dpa_device.context


@pytest.fixture
def dpa_process(dpa_device: Device) -> Callable[..., Process]:
    """`dpa_process(program)` starts a FlexIO process, which closes with the test."""
    return dpa_device.flexio


@pytest.fixture
def dpa_rdma_device(request: pytest.FixtureRequest, dpa_device: Device) -> str | None:
    """The name of the second function that RDMA should use, or None if the first one serves."""
    return _session(request.config).settings.rdma_device_on(dpa_device.backend)


@pytest.fixture
def dpa_wire(request: pytest.FixtureRequest, dpa_device: Device) -> Wire:
    """The far end of the cable on the device's port. On a card it needs --dpa-wire=NAME."""
    if dpa_device.backend == "fake":
        return dpa_device.wire()
    interface = _session(request.config).settings.wire
    if interface is None:
        pytest.skip("on a card this test needs --dpa-wire=NAME, an interface cabled to its port")
    return dpa_device.wire(interface)


class _NoRewriteFinder:
    """Finds our modules ahead of pytest, so that their installed bytecode is used.

    pytest would rewrite the assertions of a plugin's whole distribution. That takes half a second
    in a fresh environment, and in every process where site-packages is read-only.
    """

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: object = None
    ) -> ModuleSpec | None:
        return PathFinder.find_spec(name, path) if name.startswith("doca_py.") else None


class _RunHooks:
    """The hooks that are needed before the session exists."""

    current_test: pytest.Item

    def __init__(self, config: pytest.Config) -> None:
        self._config = config

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> None:
        self.current_test = item

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        # xdist's controller collects nothing, so a worker's first report creates its session.
        if hasattr(report, "dpa"):
            _session(self._config).add_report(report)


def _shared_device(request: pytest.FixtureRequest) -> Iterator[Device]:
    hooks: Any = request.config.pluginmanager.get_plugin(_HOOKS)
    return _session(request.config).shared_device(request, lambda: hooks.current_test)


def _session(config: pytest.Config) -> Session:
    session: Session | None = config.pluginmanager.get_plugin(_SESSION)
    if session is None:
        if getattr(pytest, "version_tuple", ()) < (8,):
            raise pytest.UsageError(f"doca_py needs pytest 8 or later, not {pytest.__version__}")
        from doca_py._pytest.session import Session

        session = Session(config)
        config.pluginmanager.register(session, _SESSION)
    return session
