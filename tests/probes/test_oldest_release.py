"""The kernels of the doctor and of `doca-py bench`, on DOCA 2.10 with every check."""

import pytest

import doca_py as dp
from doca_py._probes import bench, selftest


@pytest.fixture
def device():
    with dp.open("fake", release="2.10", checks="all", seed=0) as device:
        yield device


@pytest.mark.parametrize("check", [selftest.rpc, selftest.notify, selftest.copy, selftest.window])
def test_a_check_of_the_doctor_passes_with_no_finding(device, check):
    check(device)
    assert list(device.findings) == []


@pytest.mark.parametrize("name", bench.BENCHMARKS)
def test_a_benchmark_runs_with_no_finding(device, name):
    (case,) = bench.cases([name], [128])
    assert bench.measure(device, case, 0).samples >= 3
    assert list(device.findings) == []
