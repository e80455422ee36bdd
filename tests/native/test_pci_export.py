"""The x86 side of DPU mode, which may see no DPA."""

import pytest

import doca_py as dp

pytestmark = pytest.mark.sdk


def test_a_named_device_exports_memory_without_a_dpa(control):
    control.fail("doca_dpa_cap_is_supported", "DOCA_ERROR_NOT_SUPPORTED")
    with pytest.raises(dp.BackendError, match="no device with a DPA"):
        dp.open("native")
    with dp.open("native", device="03:00.0") as x86:
        assert x86.export_pci(dp.host_array(64)).export()
