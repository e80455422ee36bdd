"""Which backend `dp.open()` takes, on a machine with the SDK."""

import warnings
from functools import partial

import pytest

import doca_py as dp
from doca_py._fake.capi.bridge.caller import Status
from tests.driver import machine
from tests.sdk import sysfs
from tests.sdk.sysfs import BLUEFIELD_3, CONNECTX_7, OTHER_VENDOR

pytestmark = pytest.mark.sdk


@pytest.fixture
def plug_in(tmp_path, monkeypatch):
    monkeypatch.delenv("DOCA_PY_BACKEND", raising=False)
    return partial(machine.plug_in, monkeypatch, tmp_path)


@pytest.fixture
def no_module(tmp_path, monkeypatch):
    monkeypatch.setenv("DOCA_PY_FFI_DIR", str(tmp_path))


def chosen(*arguments, **options):
    with dp.open(*arguments, **options) as device:
        return device.backend


def chosen_quietly(*arguments):
    with warnings.catch_warnings():
        warnings.simplefilter("error", dp.DpaWarning)
        return chosen(*arguments)


@pytest.mark.parametrize(
    ("card", "model"), [(BLUEFIELD_3, "BlueField-3"), (CONNECTX_7, "ConnectX-7")]
)
def test_any_card_that_has_a_dpa_is_used(plug_in, card, model):
    plug_in(card)
    with dp.open() as device:
        assert (device.backend, device.info.model) == ("native", model)
        assert device.info.firmware == sysfs.FIRMWARE


def test_no_card_means_the_fake(plug_in):
    plug_in(OTHER_VENDOR)
    assert chosen_quietly() == "fake"


def test_a_connectx_without_a_dpa_gets_the_fake(control, plug_in):
    plug_in(CONNECTX_7)
    control.fail("doca_dpa_cap_is_supported", "DOCA_ERROR_NOT_SUPPORTED")
    assert chosen_quietly() == "fake"


def test_a_connectx_with_no_module_gets_the_fake_and_the_reason(plug_in, no_module):
    plug_in(CONNECTX_7)
    with pytest.warns(dp.DpaWarning, match="ConnectX-7.* may have a DPA.*build-ffi"):
        assert chosen() == "fake"


@pytest.mark.parametrize(
    ("function", "status", "words"),
    [
        ("doca_dpa_cap_is_supported", "DOCA_ERROR_NOT_SUPPORTED", "no device with a DPA"),
        ("doca_dpa_cap_is_supported", "DOCA_ERROR_DRIVER", "DOCA_ERROR_DRIVER"),
        ("doca_devinfo_create_list", "DOCA_ERROR_NOT_FOUND", "no device with a DPA"),
        ("doca_devinfo_create_list", "DOCA_ERROR_NO_MEMORY", "DOCA_ERROR_NO_MEMORY"),
    ],
)
def test_a_bluefield_3_that_doca_refuses(control, plug_in, function, status, words):
    plug_in(BLUEFIELD_3)
    control.fail(function, status)
    with pytest.raises(dp.BackendError, match=f"BlueField-3.*{words}"):
        chosen()


def test_the_fakes_options_are_not_dropped_in_silence(plug_in):
    plug_in(BLUEFIELD_3)
    with pytest.warns(dp.DpaWarning, match="ignores seed="):
        assert chosen(seed=1) == "native"
    with pytest.raises(TypeError, match="seed="):
        chosen("native", seed=1)


def test_a_device_that_cannot_be_asked_hides_no_other(control, plug_in):
    def fail_for_the_first(name, call, devinfo):
        if control.card.doca_devinfo_get_ibdev_name(devinfo) == "mlx5_0":
            raise Status("DOCA_ERROR_DRIVER")
        return call(devinfo)

    plug_in(CONNECTX_7, BLUEFIELD_3)
    control.wrap(["doca_dpa_cap_is_supported"], fail_for_the_first)
    with dp.open() as device:
        assert (device.backend, device.info.name) == ("native", "mlx5_1")
