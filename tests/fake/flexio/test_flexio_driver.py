"""The FlexIO and verbs calls of the fake that the objects do not make, or make rightly."""

import io
from pathlib import Path

import pytest

import doca_py as dp

PROGRAM = dp.Program(Path(__file__).with_name("flexio_mistakes.c"))


@pytest.fixture
def process():
    with dp.open("fake", seed=1) as device, device.flexio(PROGRAM) as process:
        yield process


@pytest.fixture
def driver(process):
    return process.device.driver


def status_of(call, *args):
    with pytest.raises(dp.DocaError) as refusal:
        call(*args)
    return refusal.value.name


def test_copies_in_each_direction_and_the_heaps_figures(driver, process):
    heap, host = driver.constant("FLEXIO_MEMTYPE_DPA"), driver.constant("FLEXIO_MEMTYPE_HOST")
    first = driver.flexio_copy_from_host(process.raw, b"abcdef", 6)
    second, result = process.to_device(b"------"), bytearray(4)
    for source, target in [
        ({"mem_type": heap, "daddr": first + 1}, {"mem_type": heap, "daddr": second.address}),
        ({"mem_type": heap, "daddr": second.address + 2}, {"mem_type": host, "haddr": result}),
    ]:
        driver.flexio_memcpy(process.raw, source, target, 4)
    assert result == b"de--"
    assert driver.flexio_process_mem_info_get(process.raw)["requested"] == 12
    driver.flexio_buf_dev_free(process.raw, first)
    driver.flexio_buf_dev_free(process.raw, 0)
    assert driver.flexio_process_mem_info_get(process.raw)["requested"] == 6
    assert status_of(driver.flexio_buf_dev_free, process.raw, first) == "FLEXIO_STATUS_FAILED"


def test_verbs_refuses_what_the_real_library_does(driver, process):
    domain = driver.flexio_process_get_pd(process.raw)
    local, remote = (driver.constant(f"IBV_ACCESS_{who}_WRITE") for who in ("LOCAL", "REMOTE"))
    assert status_of(driver.ibv_reg_mr, domain, bytes(64), 64, local) == "EFAULT"
    assert status_of(driver.ibv_reg_mr, domain, bytearray(64), 64, remote) == "EINVAL"
    assert status_of(driver.ibv_reg_mr, domain, bytearray(64), 65, local) == "EINVAL"
    assert status_of(driver.ibv_dealloc_pd, domain) == "EBUSY"
    assert status_of(driver.flexio_process_destroy, process.raw) == "FLEXIO_STATUS_FAILED"


def test_an_app_is_found_by_name_and_gives_its_elf(driver):
    (app,) = apps = driver.flexio_app_get_list()
    wanted = {"hw_model_id": driver.constant("FLEXIO_HW_MODEL_BF3")}
    assert driver.flexio_app_get({**wanted, "app_name": driver.flexio_app_get_name(app)}) is app
    assert status_of(driver.flexio_app_get, {**wanted, "app_name": "x"}) == "FLEXIO_STATUS_FAILED"
    elf = bytearray(driver.flexio_app_get_elf_size(app))
    driver.flexio_app_get_elf(app, elf, len(elf))
    assert elf.startswith(b"\x7fELF")
    driver.flexio_app_list_free(apps)


@pytest.mark.dpa_fake
def test_the_version_is_set_once(dpa_device):
    driver = dpa_device.driver
    assert status_of(driver.flexio_version_set, 99 << 24) == "FLEXIO_STATUS_FAILED"
    for _ in range(2):
        driver.flexio_version_set(0x180A0000)
    assert status_of(driver.flexio_version_set, 0x19010000) == "FLEXIO_STATUS_FAILED"


def test_an_asynchronous_stream_holds_its_text_until_a_flush(driver, process):
    attributes = {
        "sync_mode": driver.constant("FLEXIO_MSG_DEV_SYNC_MODE_ASYNC"),
        "level": driver.constant("FLEXIO_MSG_DEV_INFO"),
    }
    create, file = driver.flexio_msg_stream_create, io.StringIO()
    for size in (1024, 3000):
        refusal = status_of(create, process.raw, {**attributes, "data_bsize": size}, file, None)
        assert refusal == "FLEXIO_STATUS_FAILED"
    stream = create(process.raw, {**attributes, "data_bsize": 2048}, file, None)
    process.call("say", driver.flexio_msg_stream_get_id(stream), 4)
    assert file.getvalue() == ""
    driver.flexio_msg_stream_flush(stream)
    assert file.getvalue() == "level 4\n"
    driver.flexio_msg_stream_destroy(stream)


def use_everything(device):
    with device.flexio(PROGRAM) as process:
        process.window(dp.host_array(64))
        process.message_stream()
        process.event_handler("serve", True).activate()
        process.submit("task").result()
        assert process.to_device(b"abc").read() == b"abc"


SET_UP_CALLS = [
    "ibv_get_device_list",
    "ibv_open_device",
    "flexio_app_get",
    "flexio_process_create",
    "flexio_msg_stream_create",
    "ibv_alloc_pd",
    "ibv_reg_mr",
    "flexio_window_create",
    "flexio_event_handler_create",
    "flexio_event_handler_run",
    "flexio_cmdq_create",
    "flexio_cmdq_task_add",
    "flexio_buf_dev_alloc",
    "flexio_host2dev_memcpy",
    "flexio_process_call",
]


@pytest.mark.filterwarnings("error")  # the fake refuses a teardown that leaves something behind
@pytest.mark.parametrize("call", SET_UP_CALLS)
def test_a_failed_step_of_set_up_is_undone(call):
    with dp.open("fake", seed=1) as device:
        device.faults.fail_call(call)
        with pytest.raises(dp.DocaError, match=call):
            use_everything(device)
        assert "FlexIO process" not in device.describe()
        use_everything(device)
