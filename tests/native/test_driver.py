"""What crosses between Python and C: arguments, results and statuses."""

import errno
import itertools
import logging

import pytest

import doca_py as dp
from doca_py._driver import declarations
from doca_py._driver.constants import CONSTANTS
from doca_py._native.ffi.module import load_module
from tests.native.support import PROGRAM

pytestmark = pytest.mark.sdk


class Sample:
    """Arguments and results for a function that has only handles and plain integers."""

    def __init__(self, control, function):
        self.control = control
        self.passed, self.received, self.answers = [], [], []
        for index, parameter in enumerate(function.parameters):
            base, stars = control.sdk.abi.resolve(parameter.type)
            if stars > base.startswith("struct"):
                self.add(base, index, [], self.answers)
            else:
                self.add(base, index, self.passed, self.received)
        if function.returns not in ("void", "doca_error_t", "flexio_status"):
            self.add(control.sdk.abi.resolve(function.returns)[0], 9, [], self.answers)

    def add(self, base, index, in_python, in_c):
        if base.startswith("struct"):
            pointer = self.control.handles.of(base.removeprefix("struct "), object())
            in_python.append(load_module().ffi.cast(f"{base} *", pointer.address))
            in_c.append(pointer.target)
        else:
            size, signed = self.control.sdk.abi.integer(base)
            extreme = index - 2 ** (8 * size - 1) if signed else 256**size - 1 - index
            in_python.append(extreme)
            in_c.append(extreme)


def is_plain(abi, function):
    special = ("enum", "char", "void", "_app", "_attr", "_func", "FILE", "_info", "_mem", "_data")
    types = [abi.resolve(each.type)[0] for each in function.parameters]
    if function.returns not in ("void", "doca_error_t", "flexio_status"):
        types.append(abi.resolve(function.returns)[0])
    special += ("_cb_t", "_callback_t", "_gid", "_parameters")
    lists_and_enums = ("_list", "permissions", "doca_log", "export", "_get_eus", "_get_eu_groups")
    return not (
        any(word in each for word, each in itertools.product(special, types))
        or any(word in function.name for word in lists_and_enums)
        or function.library in ("ibverbs", "mlx5")
        or any(abi.enum_of(function.name, each.name, "") for each in function.parameters)
        or any(each.name == "imm_data" for each in function.parameters)
        or function.name.endswith("_get_imm_data")
    )


def test_handles_and_integers_cross_whole_and_in_order(device, control):
    abi = control.sdk.abi
    plain = [abi.functions[n] for n in declarations.functions() if is_plain(abi, abi.functions[n])]
    assert len(plain) > 250
    for function in plain:
        sample, seen = Sample(control, function), []

        def answer(name, call, *args, sample=sample, seen=seen):
            seen.extend(args)
            return sample.answers[0] if len(sample.answers) == 1 else None

        control.wrap([function.name], answer)
        result = getattr(device.driver, function.name)(*sample.passed)
        control.undo()
        assert seen == sample.received, function.name
        if not isinstance(result, int | None):
            result = control.handles.at(int(load_module().ffi.cast("uintptr_t", result))).target
        assert [result] == (sample.answers or [None]), function.name


def test_constants_come_from_the_installed_headers(device, sdk):
    expected = sdk.abi.values | {"FLEXIO_CURRENT_VERSION": sdk.abi.flexio_version}
    found = {name: device.driver.constant(name) for name in CONSTANTS if name in expected}
    assert found == {name: expected[name] for name in found}
    assert found["FLEXIO_STATUS_TIMEOUT"] == -2


def test_the_versions_are_those_installed(device, sdk):
    info, release = device.info, sdk.abi.release
    assert (info.doca_version, info.flexio_version, info.dpacc_version) == release[:3]


def test_the_list_of_apps_holds_a_loaded_program(device):
    driver, name = device.driver, device._load(PROGRAM).app_name
    apps = driver.flexio_app_get_list()
    assert name in map(driver.flexio_app_get_name, apps)
    driver.flexio_app_list_free(apps)


def test_a_status_is_named_whatever_its_number(device, control):
    control.fail("doca_mmap_create", "DOCA_ERROR_AGAIN")
    with pytest.raises(dp.DocaError) as raised:
        device.driver.doca_mmap_create()
    error = raised.value
    assert (error.function, error.name, error.code) == ("doca_mmap_create", "DOCA_ERROR_AGAIN", 105)
    assert error.causes


@pytest.mark.parametrize("code", [977, 2**31 - 1])
def test_an_unknown_doca_status_survives(device, control, code):
    control.fail("doca_mmap_create", code)
    with pytest.raises(dp.DocaError, match=str(code)) as raised:
        device.driver.doca_mmap_create()
    assert raised.value.code == code


def test_a_newer_runtime_names_its_own_status(device, control):
    control.fail("doca_mmap_create", 977)
    control.answer("doca_error_get_name", "DOCA_ERROR_FROM_THE_FUTURE")
    with pytest.raises(dp.DocaError, match="DOCA_ERROR_FROM_THE_FUTURE"):
        device.driver.doca_mmap_create()


def test_an_unknown_flexio_status_survives(device, control):
    process = device.flexio(PROGRAM)
    control.fail("flexio_process_call", 77)
    with pytest.raises(dp.DocaError, match="flexio_process_call") as raised:
        process.call("add", 1, 2)
    assert raised.value.code == 77


def test_a_driver_error_gives_the_versions_found(device, control):
    control.fail("doca_dpa_start", "DOCA_ERROR_DRIVER")
    with pytest.raises(dp.DocaError, match="dpaeumgmt") as raised:
        device.context(PROGRAM)
    assert all(version in str(raised.value) for version in control.sdk.abi.release[:3])


def test_an_error_quotes_the_sdks_log(device, control, caplog):
    caplog.set_level(logging.DEBUG, "doca_py.sdk")
    control.card.log_error("the firmware said no")
    control.fail("doca_mmap_create", "DOCA_ERROR_NO_MEMORY")
    with pytest.raises(dp.DocaError, match="the firmware said no"):
        device.driver.doca_mmap_create()
    assert "the firmware said no" in caplog.text


def test_verbs_failures_carry_errno(device, control):
    process = device.flexio(PROGRAM)
    control.fail("ibv_reg_mr", "ENOMEM")
    with pytest.raises(dp.DocaError, match=r"(?s)ibv_reg_mr failed with ENOMEM.*ulimit") as raised:
        process.window(dp.host_array(64, "u1"))
    assert raised.value.code == errno.ENOMEM
    control.fail("ibv_dealloc_pd", "EBUSY")
    with pytest.raises(dp.DocaError, match="EBUSY"):
        device.driver.ibv_dealloc_pd(None)


def test_the_largest_result_is_not_taken_for_a_failure(device, control):
    ctx, process = device.context(PROGRAM), device.flexio(PROGRAM)
    control.fail("doca_dpa_rpc", "DOCA_ERROR_AGAIN")
    with pytest.raises(dp.DocaError, match="doca_dpa_rpc failed with DOCA_ERROR_AGAIN"):
        ctx.rpc("add", 1, 2)
    control.undo()
    assert ctx.rpc("add", 2**64 - 2, 1) == process.call("add", 2**64 - 2, 1) == 2**64 - 1


def test_a_launch_that_is_refused_raises(device, control):
    ctx = device.context(PROGRAM)
    for kind in ("set", "add"):
        control.fail(f"doca_dpa_kernel_launch_update_{kind}", "DOCA_ERROR_AGAIN")
    with pytest.raises(dp.DocaError, match="DOCA_ERROR_AGAIN"):
        ctx.launch("crash")


def test_strings_arrays_structs_and_addresses_come_back(device, control):
    driver, ctx = device.driver, device.context(PROGRAM)
    control.answer("doca_dpa_log_file_get_path", "/a path/é")
    assert driver.doca_dpa_log_file_get_path(ctx.raw) == "/a path/é"

    array = dp.host_array(128, "u1")
    assert driver.doca_mmap_get_memrange(ctx.mmap(array).raw) == (array.ctypes.data, 128)

    control.answer("doca_dpa_resources_get_eus", [7, 2**32 - 1, 9])
    assert driver.doca_dpa_resources_get_eus(None, 3) == [7, 2**32 - 1, 9]

    info = {"base_addr": 2**63, "size": 2, "requested": 3, "allocated": 4}
    control.answer("flexio_process_mem_info_get", info)
    assert driver.flexio_process_mem_info_get(None) == info

    control.answer("doca_dpa_get_validation_resources", None)
    assert driver.doca_dpa_get_validation_resources(ctx.raw) is None


def test_exported_bytes_are_copied_and_can_be_imported(device):
    ctx = device.context(PROGRAM)
    mmap = ctx.mmap(dp.host_array(64, "u1"))
    exported = mmap.export()
    assert ctx.import_mmap(exported).address == mmap.address
    copy = bytearray(exported)
    mmap.close()
    assert exported == copy


def test_a_nested_struct_arrives_with_the_published_values(device, control):
    seen = []
    control.wrap(["flexio_event_handler_create"], lambda _, call, *args: seen.append(args[1]))
    affinity = {"type": device.driver.constant("FLEXIO_AFFINITY_STRICT"), "id": 9}
    device.driver.flexio_event_handler_create(None, {"arg": 5, "affinity": affinity, "name": "h"})
    assert seen == [{"arg": 5, "affinity": {"type": 1, "id": 9}, "name": "h"}]


def test_flexio_memcpy_takes_a_host_buffer_on_either_side(device):
    driver, process = device.driver, device.flexio(PROGRAM)
    heap = {"mem_type": driver.constant("FLEXIO_MEMTYPE_DPA"), "daddr": process.alloc(4).address}

    def host(buffer):
        return {"mem_type": driver.constant("FLEXIO_MEMTYPE_HOST"), "haddr": buffer}

    back = bytearray(4)
    driver.flexio_memcpy(process.raw, host(b"data"), heap, 4)
    driver.flexio_memcpy(process.raw, heap, host(back), 4)
    assert back == b"data"
    with pytest.raises(ValueError, match="5 bytes do not fit"):
        driver.flexio_memcpy(process.raw, heap, host(back), 5)
    with pytest.raises(dp.Error, match="flexio_memcpy"):
        driver.flexio_memcpy(process.raw, heap, host(b"data"), 4)


def test_registered_memory_is_held_until_it_is_released(device):
    driver, memory = device.driver, bytearray(64)
    mmap = driver.doca_mmap_create()
    driver.doca_mmap_set_memrange(mmap, memory, 64)
    with pytest.raises(BufferError):
        memory.clear()
    driver.doca_mmap_destroy(mmap)
    memory.clear()


@pytest.mark.parametrize(
    ("function", "arguments", "error"),
    [
        ("doca_dpa_mem_alloc", [], TypeError),
        ("doca_dpa_mem_alloc", ["8"], TypeError),
        ("doca_dpa_mem_alloc", [-1], ValueError),
        ("doca_dpa_thread_run", [], TypeError),
        ("doca_dpa_h2d_memcpy", [0, b"short", 6], ValueError),
        ("doca_dpa_d2h_memcpy", [b"constant", 0, 8], ValueError),
        ("doca_dpa_log_file_set_path", ["a\0b"], ValueError),
        ("doca_dpa_rpc", [None], TypeError),
        ("doca_dpa_kernel_launch_update_add", [None, 0, None, 0, 1, "crash"], TypeError),
        ("flexio_process_call", [1], TypeError),
    ],
)
def test_a_bad_argument_never_reaches_c(device, control, function, arguments, error):
    ctx = device.context(PROGRAM)
    calls = control.record()
    with pytest.raises(error, match=function) as raised:
        getattr(device.driver, function)(ctx.raw, *arguments)
    assert isinstance(raised.value, dp.Error)
    assert calls == []


def test_bad_attributes_are_named(device):
    with pytest.raises(ValueError, match="no member 'worker'"):
        device.driver.flexio_cmdq_create(None, {"worker": 1})
    with pytest.raises(TypeError, match="as a dict"):
        device.driver.flexio_cmdq_create(None, [1, 1])


def test_a_kernel_is_not_run_with_other_arguments_than_it_takes(device):
    ctx, add = device.context(PROGRAM), device._runtime.load(PROGRAM).function("add")
    with pytest.raises(TypeError, match="add"):
        device.driver.doca_dpa_rpc(ctx.raw, add, 1)
