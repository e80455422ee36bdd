import pytest

import doca_py as dp
from tests.fake.capi.support import shell

HOST = """
#include <libflexio/flexio.h>

int main(void)
{
    struct flexio_resource *resources;

    return flexio_resources_create("app", "---", 3, &resources) != FLEXIO_STATUS_FAILED;
}
"""


def test_a_resources_file_is_refused_with_the_reason(device, tmp_path):
    (tmp_path / "host.c").write_text(HOST)
    with pytest.warns(dp.DpaWarning, match="layout of the files that dpa-resource-mgmt writes"):
        shell(device, "gcc host.c -o host -lflexio && ./host", cwd=tmp_path)
    assert [finding.code for finding in device.findings] == ["host-not-modelled"]
