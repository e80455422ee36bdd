import pytest

from doca_py._driver.status import doca_error


@pytest.mark.parametrize(
    ("function", "name", "code", "cause"),
    [
        ("doca_dpa_create", "DOCA_ERROR_NOT_SUPPORTED", 4, "BlueField-2 has none"),
        ("doca_dpa_rpc", "DOCA_ERROR_AGAIN", 5, "queue is full"),
        ("doca_dpa_kernel_launch_update_set", "DOCA_ERROR_INVALID_VALUE", 6, "above 254"),
        ("doca_dpa_mem_alloc", "DOCA_ERROR_BAD_STATE", 18, "not started yet"),
        ("doca_dpa_start", "DOCA_ERROR_DRIVER", 21, "dpaeumgmt"),
        ("doca_dpa_start", "DOCA_ERROR_DRIVER", 21, "make the context first"),
        ("doca_dpa_mem_alloc", "DOCA_ERROR_DRIVER", 21, "heap has no room"),
        ("doca_dpa_start", "DOCA_ERROR_NOT_SUPPORTED", 4, "DOCA_PY_MCPU"),
        ("doca_dpa_kernel_launch_update_add", "DOCA_ERROR_INVALID_VALUE", 6, "256 bytes"),
        ("doca_dpa_d2h_memcpy", "DOCA_ERROR_DRIVER", 21, "ulimit -l"),
        ("flexio_process_call", "FLEXIO_STATUS_TIMEOUT", 2, "keeps running"),
        ("ibv_reg_mr", "ENOMEM", 12, "ulimit -l"),
    ],
)
def test_a_failure_names_its_likely_causes(function, name, code, cause):
    error = doca_error(function, name)
    assert (error.function, error.name, error.code) == (function, name, code)
    assert cause in str(error)


@pytest.mark.parametrize(
    ("function", "name"),
    [
        ("doca_dpa_start", "DOCA_ERROR_DRIVER"),
        ("doca_dpa_rpc", "DOCA_ERROR_DRIVER"),
        ("doca_dpa_kernel_launch_update_set", "DOCA_ERROR_DRIVER"),
        ("flexio_process_create", "FLEXIO_STATUS_FAILED"),
        ("flexio_process_call", "FLEXIO_STATUS_FAILED"),
    ],
)
def test_a_failed_start_or_launch_names_the_mistakes_of_a_set_up(function, name):
    message = str(doca_error(function, name))
    for words in ("different releases", "DPU mode", "NIC mode", "signed", "another process"):
        assert words in message
    assert "a FlexIO process came first" not in message


def test_causes_that_belong_to_other_calls_are_left_out():
    assert "dpaeumgmt" not in str(doca_error("doca_dpa_mem_alloc", "DOCA_ERROR_DRIVER"))
