"""A C host registers memory that it shares with another process."""

import mmap
import struct

import pytest

import doca_py as dp
from tests.fake.capi.support import HERE, shell


@pytest.fixture(scope="module")
def program(host):
    with dp.open("fake") as device:
        script = 'gcc "$1/mappings.c" kernels.a -o mappings $(pkg-config --cflags --libs doca-dpa)'
        shell(device, script, HERE, cwd=host.parent)
    return host.parent / "mappings"


def test_a_named_file_gets_the_kernels_store(device, program, tmp_path):
    file = tmp_path / "a café.bin"
    result = device.run([program, file])
    assert (result.stdout, result.stderr) == ("42\n", "")
    assert struct.unpack_from("=2Q", file.read_bytes(), mmap.PAGESIZE + 64) == (41, 42)


def test_a_file_with_only_a_descriptor_stays_shared(device, program):
    result = device.run([program, "memfd"])
    assert (result.stdout, result.stderr) == ("42\n", "")


def test_a_mapping_with_no_file_works_and_says_that_it_stops_being_shared(device, program):
    result = device.run([program, "anonymous"])
    assert (result.returncode, result.stdout) == (0, "0\n")
    assert "nor another process sees changes" in result.stderr
