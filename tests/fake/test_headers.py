"""The fake's device headers, where they go beyond what it models."""

from pathlib import Path

import numpy as np
import pytest

import doca_py as dp

PROGRAM = dp.Program(Path(__file__).with_name("other_libraries.c"))
CALLS = [
    "flexio_dev_nic_counters_sample",
    "flexio_dev_eq_update_ci",
    "doca_dpa_dev_devemu_pci_msix_raise",
    "flexio_dev_cq_arm",
    "print_sim_int",
    "flexio_dev_swqe_seg_rdma_set",
]


@pytest.fixture
def device():
    with dp.open("fake", seed=0) as device:
        yield device


@pytest.mark.parametrize("call", CALLS)
def test_a_call_that_is_not_modelled_faults_only_if_it_is_reached(device, call):
    ctx = device.context(PROGRAM)
    assert ctx.rpc("use_library", 0x11223344) == 0x44332211
    with pytest.raises(dp.KernelFault, match=call):
        ctx.rpc("use_library", CALLS.index(call))
    assert device.findings[0].code == "not-modelled"


def test_control_segments_have_their_old_and_new_names(device):
    ctx = device.context(PROGRAM)
    types = {"SEND_EN": 0, "SEND_RC": 1, "SEND_UC": 1, "SEND_UD": 2, "ATOMIC_FETCH_AND_ADD": 12}
    for name, value in types.items():
        assert ctx.constant(f"FLEXIO_CTRL_SEG_TYPE_{name}") == value
        assert ctx.constant(f"FLEXIO_CTRL_SEG_{name}") == value
    for value, name in enumerate(["ON_CQE_ERROR", "ON_FIRST_CQE_ERROR", "ALWAYS", "AND_EQE"]):
        assert ctx.constant(f"FLEXIO_CTRL_SEG_CE_CQE_{name}") == value
        assert ctx.constant(f"MLX5_CTRL_SEG_CE_CQE_{name}") == value


def test_the_congestion_control_timer(device):
    assert 1000 <= device.context(PROGRAM).rpc("pause_for", 1000) < 1100


def test_kernels_see_the_release_that_the_device_reports(device):
    ctx = device.context(PROGRAM)
    text = ctx.alloc(64)
    size = ctx.rpc("describe_release", text)
    assert text.read(count=size).decode().split() == [device.info.doca_version.split()[0]] * 2


def test_assert_and_inttypes(device):
    ctx = device.context(PROGRAM)
    text = ctx.alloc(64)
    size = ctx.rpc("describe_even", text, -(2**32) - 2)
    assert text.read()[:size] == b"-4294967298 fffffffe 254"
    with pytest.raises(dp.KernelFault) as caught:
        ctx.rpc("describe_even", text, 1)
    [finding] = caught.value.findings
    assert finding.code == "trap"
    assert "assert(number" in Path(finding.file).read_text().splitlines()[finding.line - 1]


def window_program(version, first):
    define = f"#define FLEXIO_DEV_VER_USED FLEXIO_DEV_VER({version}, 0)" if version else ""
    return dp.Program.from_source(f"""
        {define}
        #include <libflexio-dev/flexio_dev.h>

        __dpa_rpc__ uint64_t peek(uint32_t window, uint32_t key, uint64_t address)
        {{
            struct flexio_dev_thread_ctx *thread;
            flexio_uintptr_t pointer;

            flexio_dev_get_thread_ctx(&thread);
            flexio_dev_window_config({first}, window, key);
            flexio_dev_window_ptr_acquire({first}, address, &pointer);
            return *(uint64_t *)pointer;
        }}
    """)


ENTITY = "FLEXIO_DEV_WINDOW_ENTITY_0"


@pytest.mark.parametrize(
    ("version", "first"), [("24, 7", "thread"), ("24, 10", ENTITY), ("", "thread"), ("", ENTITY)]
)
def test_both_forms_of_the_window_calls(device, version, first):
    process = device.flexio(window_program(version, first))
    data = dp.host_array(8, np.uint64)
    data[0] = 42
    window = process.window(data)
    assert process.call("peek", window.id, window.lkey, window.address) == 42


def test_a_named_version_refuses_the_other_form(device):
    with pytest.raises(dp.BuildError, match="flexio_window_entity"):
        device.flexio(window_program("24, 10", "thread"))
