"""Struct instances as the elements of a host array."""

import pickle
import struct

import numpy as np
import pytest

import doca_py as dp
from tests.program.helpers import interface_of

SOURCE = """
struct point { int x, y; };
struct job { struct point at; unsigned flag : 1, kind : 3; union { int i; char c; }; };
struct packet { int size; char data[]; };
"""


@pytest.fixture(scope="module")
def types():
    return [interface_of(SOURCE).struct(name) for name in ("point", "job", "packet")]


def test_an_instance_is_copied_whole(types):
    point, job, _ = types
    jobs = dp.host_array(4, job)
    jobs[:] = job(i=9)
    jobs[0] = job(at={"x": -1}, flag=1, kind=5)
    jobs[2:][::-1] = [job(i=3), job(i=2)]
    jobs["at"][1] = point(y=7)
    rows = [(-1, 0, 0b1011, 0), (0, 7, 0, 9), (0, 0, 0, 2), (0, 0, 0, 3)]
    assert jobs.tobytes() == b"".join(struct.pack("<4i", *row) for row in rows)
    jobs["at"] = point(x=4)
    assert jobs["at"].tolist() == [(4, 0)] * 4


def test_it_is_otherwise_a_numpy_array(types):
    points = dp.host_array((2, 2), types[0])
    points[0, 1] = (1, 2)
    points[1] = (types[0](x=3), types[0](x=4))
    points["y"] += 1
    assert points.tolist() == [[(0, 1), (1, 3)], [(3, 1), (4, 1)]]
    assert type(points["x"].sum()) is np.int64
    assert type(pickle.loads(pickle.dumps(points))) is np.ndarray
    assert repr(points).startswith("array(")


def test_what_does_not_fit_is_refused(types):
    point, job, packet = types
    points = dp.host_array(2, point)
    for value in ([point(x=1), job()], [point(x=1), 5]):
        with pytest.raises(TypeError, match="does not match"):
            points[:] = value
    assert points.tobytes() == bytes(16)
    with pytest.raises(ValueError, match="flexible array"):
        dp.host_array(1, packet)[0] = packet(data=b"abc")
