"""ctx.constant() of a #define. tests/native/test_dpacc.py has the same through dpacc."""

import pytest

import doca_py as dp
from tests.program.helpers import interface_of

SOURCE = r"""
#include <doca_dpa_dev.h>
#include "sizes.h"
struct job { uint64_t a; char b; };
enum { BASE = 5 };
static int count = 1;
#define count (count + 1)
#define TWICE(x) (2 * (x))
#define NEGATIVE -BASE /* a comment */
#define LARGEST UINT64_MAX
#define WRAPPED ((uint8_t)0x1ff)
#define SIZE \
    TWICE(sizeof(struct job)) + FROM_HEADER
#define WIDE (~(unsigned __int128)0)
#define LETTER 'a'
#define AGAIN 1
#undef AGAIN
#define AGAIN 2
#define GONE 1
#undef GONE
#if 0
#define SKIPPED 1
#endif
#define TEXT "7"
#define REAL 1.5
#define PAIR 1, 2
#define EMPTY
#define ADDRESS ((uintptr_t)&k)
__dpa_rpc__ uint64_t k(void) { return count; }
"""
VALUES = {"NEGATIVE": -5, "LARGEST": 2**64 - 1, "WRAPPED": 255, "SIZE": 35, "WIDE": 2**128 - 1}
VALUES |= {"LETTER": 97, "AGAIN": 2, "GIVEN": 64, "UINT16_MAX": 65535, "DOCA_DPA_DEV_COMP_SEND": 0}


@pytest.fixture(scope="module")
def ctx(tmp_path_factory):
    folder = tmp_path_factory.mktemp("macros")
    (folder / "sizes.h").write_bytes(b"\xef\xbb\xbf#define FROM_HEADER 3 // caf\xe9\r\n")
    (folder / "k.c").write_text(SOURCE)
    program = dp.Program(folder / "k.c", defines={"GIVEN": "1 << 6"}, cflags="-Wall -Werror")
    with dp.open("fake") as device, device.context(program) as ctx:
        (folder / "sizes.h").unlink()  # The values are those of the build.
        yield ctx


@pytest.mark.parametrize(("name", "value"), VALUES.items())
def test_an_integer_macro_has_its_c_value(ctx, name, value):
    assert ctx.constant(name) == value


@pytest.mark.parametrize("name", ["TEXT", "REAL", "PAIR", "EMPTY", "ADDRESS", "TWICE", "count"])
def test_another_macro_is_quoted_in_the_error(ctx, name):
    with pytest.raises(dp.UnknownNameError, match=f"not an integer constant: #define {name}"):
        ctx.constant(name)


@pytest.mark.parametrize("name", ["GONE", "SKIPPED", "SIZ", "SIZE -1", ".*"])
def test_an_unknown_name_lists_the_programs_own(ctx, name):
    with pytest.raises(
        dp.UnknownNameError, match=r"it has ADDRESS, AGAIN, BASE, .*GIVEN"
    ) as caught:
        ctx.constant(name)
    assert "UINT16_MAX" not in str(caught.value)


def test_files_that_disagree_are_not_guessed(write):
    one = write("one.c", "#define SAME 2\n#define DEPTH 1")
    two = write("two.c", "#define SAME (1 + 1)\n#define DEPTH 2")
    with dp.open("fake") as device, device.context(dp.Program(one, two)) as ctx:
        assert ctx.constant("SAME") == 2
        with pytest.raises(ValueError, match=r"DEPTH in different ways \(1, 2\)"):
            ctx.constant("DEPTH")


def test_flags_that_change_a_layout_apply():
    source = "enum small { A };\n#define SIZE sizeof(enum small)"
    assert interface_of(source, cflags="-fshort-enums").constant("SIZE") == 1
