"""Kernels as people write them and save them."""

import pickle

import pytest

import doca_py as dp
from doca_py._program.rv64.clang import build_image
from tests.program.helpers import interface_of, rpc

ANSWER = "__dpa_rpc__ unsigned long answer(void) { return VALUE; }\n"

HABITS = r"""
#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>
#include <doca_dpa_dev.h>
#include "shared.h"

typedef uint64_t doca_dpa_dev_uintptr_t;
typedef __dpa_global__ struct { int a; } marked;
__dpa_global__ typedef uint64_t marked_too;

static uint64_t counter = 10;
static uint64_t twice(uint64_t x) { return 2 * x; }
static uint64_t (*volatile table[])(uint64_t) = {twice, from_c, from_assembly, from_plain_assembly};
static int copies;

void *memcpy(void *to, const void *from, size_t size)
{
    copies++;
    while (size--) ((volatile char *)to)[size] = ((const char *)from)[size];
    return to;
}

static __dpa_rpc__ uint64_t count(void) { return ++counter; }
__dpa_rpc__ uint64_t indirect(int which, uint64_t x) { return table[which](x); }
uint64_t declared_in_header(uint64_t x) { asm("addi %0, %0, 3" : "+r"(x)); return x; }
__dpa_rpc__ uint64_t divide(uint64_t by) { return ((unsigned __int128)6 << 64) / by; }
__dpa_rpc__ uint64_t own_memcpy(void) { static char a[9], b[9]; memcpy(a, b, 9); return copies; }

__dpa_rpc__ uint64_t choose(int which, uint64_t x)
{
    switch (which) {
    case 0: return x + 1;
    case 1: return x * 3;
    case 2: return x ^ 5;
    case 3: return x / 7;
    case 4: return x << 4;
    case 5: return x % 11;
    default: return 0;
    }
}

__dpa_rpc__ uint64_t target(void)
{
#if defined(__DPA__) && defined(__riscv) && __NV_DPA == __NV_DPA_BF3 && __NV_DPA < __NV_DPA_CX8
    return 3;
#endif
}
"""
SHARED = """
#include <stdint.h>
uint64_t from_c(uint64_t), from_assembly(uint64_t), from_plain_assembly(uint64_t);
__dpa_rpc__ uint64_t declared_in_header(uint64_t x);
"""


def test_habits_of_real_code(write):
    write("shared.h", SHARED)
    main = write("main.c", HABITS)
    program = dp.Program(
        main,
        write("lib/main.c", "static long twice = 100; long from_c(long x) { return x + twice++; }"),
        write("a.S", "#define N 7\n.globl from_assembly\nfrom_assembly: addi a0, a0, N\nret\n"),
        write("b.s", ".globl from_plain_assembly\nfrom_plain_assembly: neg a0, a0\nret\n"),
        main,
    )
    with dp.open("fake") as device, device.context(program) as ctx:
        assert [ctx.rpc("count"), ctx.rpc("count")] == [11, 12]
        assert [ctx.rpc("indirect", which, 5) for which in range(4)] == [10, 105, 12, 2**64 - 5]
        assert [ctx.rpc("choose", which, 14) for which in range(7)] == [15, 42, 11, 2, 224, 3, 0]
        assert ctx.rpc("declared_in_header", 1) == 4
        assert ctx.rpc("divide", 2**63) == 12
        assert ctx.rpc("own_memcpy") == 1
        assert ctx.rpc("target") == 3
        assert dp.sizeof(ctx.struct("marked")) == 4


def test_sections_with_names_of_the_users_own():
    program = dp.Program.from_source("""
        __attribute__((section("state"))) long total = 3;
        __attribute__((section("table"))) const long steps[] = {10, 20};
        long absent(void) __attribute__((weak));
        __attribute__((section("hot"))) __dpa_rpc__ unsigned long step(int i)
        {
            return absent ? absent() : (total += steps[i]);
        }
    """)
    assert rpc(program, "step", 1) == 23


def test_files_as_people_save_them(write, tmp_path):
    folder = "Mes données, #1 $(touch x) 'a' \"b\""
    write(f"{folder}/en-tête.h", b"\xef\xbb\xbf#define VALUE \\\r\n 42 /* caf\xe9 */\r\n")
    text = b"\xef\xbb\xbf// \xa9 M\xfcller\r\n" + f'#include "en-tête.h"\r\n{ANSWER}'.encode()
    source = write(f"{folder}/-noyau é.c", text)
    program = dp.Program(source)
    assert rpc(program, "answer") == 42
    image = build_image(program)
    assert image.place(image.functions["answer"]) == ("answer", str(source), 3)

    write(f"{folder}/en-tête.h", "#define VALUE 43")
    assert rpc(dp.Program(source), "answer") == 43
    assert [path.name for path in tmp_path.iterdir()] == [folder]


def test_paths_are_taken_when_the_program_is_made(write, tmp_path, monkeypatch):
    write("a/k.c", f"#include <one.h>\n#include <two.h>\n{ANSWER}")
    write("a/inc/one.h", "#define ONE 1")
    write("a/more/two.h", "#define VALUE (ONE + 2)")
    monkeypatch.chdir(tmp_path / "a")
    program = dp.Program("k.c", include_dirs="inc", cflags="-I more")
    monkeypatch.chdir(tmp_path)
    assert rpc(pickle.loads(pickle.dumps(program)), "answer") == 3


def test_defines_reach_the_compiler_as_written():
    defines = {"VALUE": "ADD(N, ON) + BARE + sizeof(TEXT)", "ADD(a, b)": "(a + b)", "N": 100}
    defines |= {"ON": True, "BARE": None, "TEXT": '"a, $(b)"'}
    assert rpc(dp.Program.from_source(ANSWER, defines=defines), "answer") == 100 + 1 + 1 + 8


def test_the_users_flags_do_not_reach_the_bundled_kernels():
    defines = {"VALUE": 1, "uint64_t": "@", "dpa": "@", "arg": "@"}
    flags = ["-O0", "-g0", "-flto", "-Wall", "-Wextra", "-Wmissing-prototypes", "-Werror"]
    interface = interface_of(f"static {ANSWER}", defines=defines, cflags=flags)
    assert set(interface.kernels) == {"answer", *build_image(dp.Program()).interface.kernels}
    assert "doca_py_notify" in interface.kernels


def test_the_bundled_kernels_bring_only_prefixed_names():
    interface = build_image(dp.Program()).interface
    names = [*interface.kernels, *interface.records, *interface.constants]
    assert all("doca_py_" in name.lower() for name in names)
    assert dp.sizeof(interface.struct("doca_py_memcpy_job")) > 0


def test_a_name_with_two_meanings_is_not_guessed(write):
    both = "struct same { int a; }; enum { SAME = 1 };"
    one = write("one.c", both + "struct job { int a; }; enum { DEPTH = 1 };")
    two = write("two.c", both + "struct job { long a; }; enum { DEPTH = 2 };")
    interface = build_image(dp.Program(one, two)).interface
    assert (dp.sizeof(interface.struct("same")), interface.constant("SAME")) == (4, 1)
    with pytest.raises(ValueError, match=r"struct job in different ways \(4 bytes, 8 bytes\)"):
        interface.struct("job")
    with pytest.raises(ValueError, match=r"DEPTH in different ways \(1, 2\)"):
        interface.constant("DEPTH")


def test_a_pointer_of_the_wrong_type_is_only_a_warning():
    source = """
    static void get(unsigned long *out) { *out = 7; }
    __dpa_rpc__ unsigned long k(void) { char *p; get(&p); return (unsigned long)p; }
    """
    assert "k" in interface_of(source).kernels
