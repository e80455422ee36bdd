"""Struct layouts, held against the host's gcc, whose LP64 rules are RV64's too."""

import ctypes

import numpy as np
import pytest

import doca_py as dp
from tests.program.helpers import gcc, interface_of
from tests.program.random_structs import samples

SAMPLES = list(samples(seed=1, count=80, most_members=5))
DEFINITIONS = "#include <stdint.h>\n" + "\n".join(sample.definition for sample in SAMPLES)


@pytest.fixture(scope="module")
def interface():
    return interface_of(DEFINITIONS)


@pytest.fixture(scope="module")
def gcc_bytes(tmp_path_factory):
    """The bytes of each sample's value, as gcc lays them out."""
    folder = tmp_path_factory.mktemp("layouts")
    values = [
        f"{s.name} value_{s.name} = {s.initializer}; long size_{s.name} = sizeof({s.name});"
        for s in SAMPLES
    ]
    (folder / "values.c").write_text("\n".join([DEFINITIONS, *values]))
    gcc("-shared", "-fPIC", folder / "values.c", "-o", folder / "values.so")
    library = ctypes.CDLL(str(folder / "values.so"))
    sizes = {s.name: ctypes.c_long.in_dll(library, f"size_{s.name}").value for s in SAMPLES}
    return {
        n: bytes((ctypes.c_char * size).in_dll(library, f"value_{n}")) for n, size in sizes.items()
    }


def holds(actual, expected):
    """Whether a struct, an array or a NumPy value holds the part that `expected` gives."""
    if isinstance(expected, list):
        return all(holds(actual[index], item) for index, item in enumerate(expected))
    if isinstance(expected, dict) and isinstance(actual, np.void):
        return all(
            holds(actual[n], item) for n, item in expected.items() if n in actual.dtype.names
        )
    if isinstance(expected, dict):
        return all(holds(getattr(actual, name), item) for name, item in expected.items())
    return actual == expected


def test_random_structs_encode_as_gcc_does(interface, gcc_bytes):
    for sample in SAMPLES:
        kind = interface.struct(sample.name)
        assert dp.sizeof(kind) == len(gcc_bytes[sample.name]), sample.definition
        assert bytes(kind(**sample.value)) == gcc_bytes[sample.name], sample.definition


def test_random_structs_decode_what_gcc_wrote(interface, gcc_bytes):
    for sample in SAMPLES:
        value = interface.struct(sample.name).from_bytes(gcc_bytes[sample.name])
        assert holds(value, sample.value), sample.definition


def test_dtypes_read_what_gcc_wrote(interface, gcc_bytes):
    for sample in SAMPLES:
        (value,) = np.frombuffer(gcc_bytes[sample.name], dp.dtype(interface.struct(sample.name)))
        assert holds(value, sample.value), sample.definition
