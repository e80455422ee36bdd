"""Source lines and call stacks, with Unicorn running the code."""

import pytest
import unicorn
from unicorn import riscv_const

import doca_py as dp
from doca_py._program.rv64.clang import build_image, image_from_elf
from tests.program.helpers import link_alone

SOURCE = """\
#include <dpaintrin.h>
void doca_unheard_of(volatile char *);
static inline void inlined(volatile char *p) { doca_unheard_of(p); }
static __attribute__((noinline)) void middle(int size) {
    volatile char room[size];
    inlined(room);
}
__dpa_global__ void outer(int size) {
    __dpa_thread_window_writeback();
    middle(size);
}
"""
STACK = 0x8000_0000


def run_to_first_import(image, kernel):
    cpu = unicorn.Uc(unicorn.UC_ARCH_RISCV, unicorn.UC_MODE_RISCV64)
    for segment in image.segments:
        cpu.mem_map(segment.address, -(-segment.size // 4096) * 4096)
        cpu.mem_write(segment.address, segment.data)
    cpu.mem_map(STACK - 4096, 4096)
    cpu.reg_write(riscv_const.UC_RISCV_REG_SP, STACK)
    cpu.reg_write(riscv_const.UC_RISCV_REG_A0, 40)
    (stub,) = [address for address, name in image.imports.items() if name == "doca_unheard_of"]
    cpu.emu_start(image.functions[kernel], stub, count=200)
    registers = [cpu.reg_read(riscv_const.UC_RISCV_REG_X0 + number) for number in range(32)]
    return stub, registers, lambda address: int.from_bytes(cpu.mem_read(address, 8), "little")


@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_a_backtrace_passes_stubs_inlined_calls_and_variable_frames(level):
    image = build_image(dp.Program.from_source(SOURCE, cflags=[level]))
    pc, registers, read_u64 = run_to_first_import(image, "outer")
    frames = [(frame.function, frame.line) for frame in image.backtrace(pc, registers, read_u64)]
    assert frames == [("doca_unheard_of", None), ("inlined", 3), ("middle", 6), ("outer", 10)]

    registers[2] = registers[8] = 0
    assert image.backtrace(pc, registers, read_u64)[1].function == "inlined"


def test_code_from_our_headers_counts_for_the_users_line(write):
    source = write("k.c", SOURCE)
    image = image_from_elf(link_alone([source])[0])
    assert list(image.interface.kernels) == ["outer"]
    rows = image.line_table()
    assert {file for _, _, file, _ in rows} == {str(source)}
    assert {3, 9, 10} <= {line for *_, line in rows}

    text = image.segments[0]
    (fence,) = [at for at in range(0, text.size, 4) if text.data[at] == 0x0F]
    assert image.place(text.address + fence) == ("outer", str(source), 9)
    assert image.locate(0) == []
