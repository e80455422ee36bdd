import copy
import pickle
import struct

import numpy as np
import pytest

import doca_py as dp
from tests.program.helpers import interface_of

SOURCE = """
#include <stdint.h>
enum colour { RED, GREEN = 5, BLACK = -2 };
enum { WIDE = 0xFFFFFFFFFFFFFFFFull };
struct point { int16_t x, y; };
typedef struct point point_t;
typedef struct {
    struct point origin, corners[2];
    char label[6];
    enum colour colour;
    struct inner { enum { DEEP = 9 } depth; } inner;
} __dpa_global__ shape;
struct __dpa_global__ flags { unsigned low : 3; int delta : 4; _Bool on : 1; uint32_t word; };
struct padded { uint8_t a; uint64_t b; };
struct message { uint32_t count; uint16_t items[]; };
struct node { struct node *next; void (*visit)(struct node *); volatile const int value; };
struct awkward { int from_bytes, self, values, _view, from, mro; };
union word { uint32_t whole; uint8_t bytes[4]; };
#pragma pack(2)
struct halves { uint8_t a; uint64_t b; };
#pragma pack()
struct undefined;
#define MACRO 1
"""


@pytest.fixture(scope="module")
def types():
    return interface_of(SOURCE)


@pytest.fixture(scope="module")
def shape(types):
    return types.struct("shape")


def test_a_struct_goes_by_tag_or_typedef(types):
    assert types.struct("point") is types.struct("struct point") is types.struct("point_t")
    assert bytes(types.struct("word")(whole=0x04030201).bytes) == b"\1\2\3\4"
    assert dp.sizeof(types.struct("inner")) == 4
    assert bytes(types.struct("halves")(a=1, b=2)) == struct.pack("<BxQ", 1, 2)


def test_constants(types):
    values = [types.constant(name) for name in ("RED", "GREEN", "BLACK", "WIDE", "DEEP")]
    assert values == [0, 5, -2, 2**64 - 1, 9]


def test_unknown_names_list_the_users_own(types):
    with pytest.raises(dp.Error, match=r"no struct 'shap' \(did you mean 'shape'\?\).*flags"):
        types.struct("shap")
    with pytest.raises(dp.Error, match="no struct 'undefined'"):
        types.struct("undefined")
    with pytest.raises(dp.Error, match=r"it has BLACK, DEEP, GREEN, MACRO, RED, WIDE\..*#define"):
        types.constant("MISSING")


@pytest.mark.parametrize("method", ["rpc", "struct", "constant"])
def test_a_name_must_be_text(method):
    with dp.open("fake") as device, pytest.raises(TypeError, match="must be a str"):
        getattr(device.context(), method)([])


def test_repr(shape):
    value = shape(origin={"x": -1}, corners=[{"y": 2}], label="box", colour=-2)
    assert repr(value) == (
        "shape(origin=point(x=-1, y=0), corners=[point(x=0, y=2), point(x=0, y=0)], "
        "label=b'box', colour=-2, inner=inner(depth=0))"
    )


def test_nested_assignment_changes_the_outer_struct(types, shape):
    value = shape(corners=[{"x": 9, "y": 9}])
    value.origin.y = 3
    value.corners[-1].x += 4
    value.corners[0] = types.struct("point")(x=1)
    value.label[1:3] = b"hi"
    assert bytes(value) == struct.pack("<6h6s2xii", 0, 3, 1, 0, 4, 0, b"\0hi", 0, 0)


def test_copies_are_independent(shape):
    value = shape(origin={"x": 1})
    for duplicate in copy.copy(value), copy.deepcopy(value), pickle.loads(pickle.dumps(value)):
        assert duplicate == value
        duplicate.origin.x = 2
        assert duplicate != value


def test_equality_ignores_padding(types):
    padded = types.struct("padded")
    assert padded.from_bytes(b"\1" + b"\xff" * 7 + bytes(8)) == padded(a=1)
    assert types.struct("point")() != types.struct("inner")()


def test_bit_fields_leave_their_neighbours_alone(types):
    flags = types.struct("flags")(low=7, on=True)
    flags.delta = -8
    assert (flags.low, flags.delta, flags.on) == (7, -8, True)
    assert bytes(flags)[0] == 0b1_1000_111
    with pytest.raises(ValueError, match=r"flags\.delta \(int:4\) takes -8 to 7"):
        flags.delta = 8


@pytest.mark.parametrize(
    ("field", "bad", "error", "message"),
    [
        ("origin", {"x": 5, "y": 2**15}, ValueError, r"point\.y \(int16_t\) takes -32768 to 32767"),
        ("origin", {"z": 1}, TypeError, "no field 'z'; it has x, y"),
        ("origin", 3, TypeError, r"shape\.origin \(struct point\) takes that struct or a dict"),
        ("corners", [{}] * 3, ValueError, "holds 2 elements, not 3"),
        ("corners", {"x": 1}, TypeError, "takes a sequence, not dict"),
        ("label", "toolong", ValueError, "holds 6 elements, not 7"),
        ("colour", 1.0, TypeError, r"\(enum colour\) takes an integer"),
        ("colour", 10**5000, ValueError, "out of range"),
        ("color", 1, AttributeError, "color"),
    ],
    ids=lambda value: type(value).__name__,
)
def test_a_refused_assignment_changes_nothing(shape, field, bad, error, message):
    value = shape(origin={"x": 1}, label="a")
    before = bytes(value)
    with pytest.raises(error, match=message):
        setattr(value, field, bad)
    assert bytes(value) == before


def test_flexible_array(types):
    message = types.struct("message")
    value = message(count=3, items=np.array([1, 2, 3]))
    assert (dp.sizeof(message), dp.sizeof(value)) == (4, 10)
    assert bytes(value) == struct.pack("<I3H", 3, 1, 2, 3)
    assert message.from_bytes(bytes(value)).items == [1, 2, 3]
    with pytest.raises(ValueError, match="room for 6 bytes, not 8"):
        value.items = [1, 2, 3, 4]
    with pytest.raises(ValueError, match="takes 4 bytes, not 3"):
        message.from_bytes(bytes(3))


def test_pointers_and_qualifiers(types):
    node = types.struct("node")(next=2**63, visit=2, value=-1)
    assert bytes(node) == struct.pack("<QQi4x", 2**63, 2, -1)


def test_no_field_name_is_reserved(types):
    names = ["from_bytes", "self", "values", "_view", "from", "mro"]
    awkward = types.struct("awkward")
    value = awkward.from_bytes(bytes(awkward(**dict(zip(names, range(6), strict=True)))))
    assert [getattr(value, name) for name in names] == [0, 1, 2, 3, 4, 5]


def test_dtype(types, shape):
    point = np.dtype([("x", "<i2"), ("y", "<i2")])
    assert dp.dtype(types.struct("point")) == point
    assert dp.dtype(shape).fields["corners"] == (np.dtype((point, (2,))), 4)
    assert dict(dp.dtype(types.struct("flags")).fields) == {"word": (np.dtype("<u4"), 4)}
    with pytest.raises(TypeError, match="struct"):
        dp.dtype(int)


def test_another_programs_struct_fits_only_if_its_layout_does(shape):
    same = interface_of("struct point { short x, y; };").struct("point")
    other = interface_of("struct point { short y, x; };").struct("point")
    assert shape(origin=same(x=4)).origin.x == 4
    with pytest.raises(TypeError, match="another program's point"):
        shape(origin=other(x=4))
