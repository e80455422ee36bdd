"""A small project for pytester to run."""

import importlib
import pkgutil
import re

import pytest

import doca_py

KERNELS = """\
#include <doca_dpa_dev.h>
__dpa_rpc__ uint64_t pick(volatile uint64_t *cell, uint64_t odd)
{
	if (odd)
		cell[0] = 1;
	else
		doca_dpa_dev_log(DOCA_DPA_DEV_LOG_LEVEL_INFO, "even %d\\n", 2 + 2);
	return odd;
}
__dpa_global__ void count(volatile uint64_t *n) { for (int i = 0; i < 3; i++) *n = *n + 1; }
"""

PREAMBLE = """
import pytest
import doca_py as dp

PROGRAM = dp.Program({kernels!r})

def count(ctx):
    counter = ctx.to_device(bytes(8))
    ctx.launch("count", counter, threads=2).result()
    return counter.read("u8")[0]
"""


@pytest.fixture(scope="session")
def _whole_package():
    """pytester forgets the modules that a run imports, which would leave us two of each class."""
    for module in pkgutil.walk_packages(doca_py.__path__, "doca_py."):
        if not module.name.endswith("__main__"):
            importlib.import_module(module.name)


@pytest.fixture(scope="session")
def kernels(tmp_path_factory):
    path = tmp_path_factory.mktemp("kernels") / "kernels.c"
    path.write_text(KERNELS)
    return path


@pytest.fixture
def project(_whole_package, pytester, kernels, monkeypatch):
    """Writes a test file. The machine it describes has no card and no SDK."""
    for name in ("BACKEND", "DEVICE", "RDMA_DEVICE", "SEED", "CHECKS", "RELEASE"):
        monkeypatch.delenv(f"DOCA_PY_{name}", raising=False)
    for name in ("SYSFS", "SDK_PREFIX", "FFI_DIR"):
        monkeypatch.setenv(f"DOCA_PY_{name}", str(pytester.mkdir(name)))
    preamble = PREAMBLE.format(kernels=str(kernels))
    return lambda text: pytester.makepyfile(test_it=preamble + re.sub(r"(?m)^    ", "", text))
