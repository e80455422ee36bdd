"""A trampoline must pass each struct exactly as C code that has the real type would."""

import cffi
import pytest

import doca_py as dp
from doca_py._program.dpacc.trampolines import CALLERS, caller_type, generate
from tests.program.helpers import gcc, interface_of
from tests.program.random_structs import Sample, samples

SAMPLES = [
    *(
        sample
        for sample in samples(seed=2, count=60, most_members=2)
        # These may hold a more aligned type than they say, which is refused.
        if not any(f"aligned({n}))) {{" in sample.definition.partition("{")[2] for n in (16, 64))
    ),
    Sample(
        "stated",
        "typedef struct __attribute__((aligned(16))) { __int128 a; } stated;",
        "{7}",
        {"a": 7},
    ),
    Sample("pair", "typedef struct { float a, b; } pair;", "{1, 2}", {"a": 1, "b": 2}),
    Sample("padded", "typedef struct { float a; double b; } padded;", "{1, 2}", {"a": 1, "b": 2}),
    Sample("bits", "typedef struct { float a; long b : 33; } bits;", "{1, 2}", {"a": 1, "b": 2}),
    Sample("lone", "typedef struct { _Alignas(16) long a; } lone;", "{7}", {"a": 7}),
    Sample("wide", "typedef __int128 wide;", "-5", -5),
]
DEFINITIONS = "#include <stdint.h>\n" + "\n".join(sample.definition for sample in SAMPLES)

PROTOTYPES = """
#include <stdint.h>
int doca_dpa_rpc(void *, void (*)(void), uint64_t *, ...);
int flexio_process_call(void *, void (*)(void), uint64_t *, ...);
int doca_dpa_kernel_launch_update_set(void *, void *, uint64_t, void *, uint64_t, unsigned,
                                      void (*stub)(void), ...);
int doca_dpa_kernel_launch_update_add(void *, void *, uint64_t, void *, uint64_t, unsigned,
                                      void (*stub)(void), ...);
"""

# Each stub reads the arguments with the real type, and counts those that arrived intact.
STUB = """
int k_{name}(va_list args) {{
    static const {name} expected = {initializer};
    int intact = va_arg(args, int) == -3;
    {name} value = va_arg(args, {name});
    for (unsigned i = 0; i < sizeof value; i++)
        if (~((char *)&value)[i] & ((char *)&expected)[i]) return -1;
    return intact + 1 + (va_arg(args, uint64_t) == 1ull << 63);
}}
"""
CALLEES = """
#define FORWARD(last) {va_list args; va_start(args, last); return ((int (*)(va_list))stub)(args);}
int doca_dpa_rpc(void *t, void (*stub)(void), uint64_t *result, ...) FORWARD(result)
int flexio_process_call(void *t, void (*stub)(void), uint64_t *result, ...) FORWARD(result)
int doca_dpa_kernel_launch_update_set(void *t, void *w, uint64_t n, void *c, uint64_t m, unsigned k,
                                      void (*stub)(void), ...) FORWARD(stub)
int doca_dpa_kernel_launch_update_add(void *t, void *w, uint64_t n, void *c, uint64_t m, unsigned k,
                                      void (*stub)(void), ...) FORWARD(stub)
void *app = (void *)0x1234;
"""


def test_arguments_survive_the_variadic_call(write, tmp_path):
    kernels = [
        f"__dpa_global__ void k_{s.name}(int8_t a, {s.name} b, uint64_t c) {{}}" for s in SAMPLES
    ]
    interface = interface_of("\n".join([DEFINITIONS, *kernels]))
    signatures = [interface.kernel(f"k_{sample.name}") for sample in SAMPLES]
    write("doca_dpa.h", PROTOTYPES)
    write("libflexio/flexio.h", "")
    stubs = [STUB.format(**sample._asdict()) for sample in SAMPLES]
    sdk = write("sdk.c", "\n".join(["#include <stdarg.h>", DEFINITIONS, *stubs, CALLEES]))
    table = write("table.c", generate("app", signatures))
    gcc("-shared", "-fPIC", f"-I{tmp_path}", sdk, table, "-o", tmp_path / "app.so")

    ffi = cffi.FFI()
    ffi.cdef("void *doca_py_host_app(void); void *doca_py_host_caller(size_t, int);")
    library = ffi.dlopen(str(tmp_path / "app.so"))
    assert library.doca_py_host_app() == ffi.cast("void *", 0x1234)
    for index, (sample, signature) in enumerate(zip(SAMPLES, signatures, strict=True)):
        arguments = signature.check((-3, sample.value, 1 << 63))
        for which, caller in enumerate(CALLERS):
            address = library.doca_py_host_caller(index, which)
            null = ffi.NULL
            fixed = (null, null, 0, null, 0, 1) if "launch" in caller else (null, null)
            trampoline = ffi.cast(caller_type(signature, caller), address)
            assert trampoline(*fixed, *arguments) == 3, (caller, sample.definition)


@pytest.mark.parametrize(
    ("members", "doubt"),
    [
        ("struct __attribute__((aligned(16))) { long a; } line;", r"packed.*aligned\(16\)"),
        ("__int128 wide;", r"packed.*aligned\(16\)"),
        ("char tag; union { int :20; int bits : 3; } low;", "unnamed bit-fields"),
    ],
)
def test_a_struct_that_could_be_passed_wrongly_is_refused(members, doubt):
    source = f"struct __attribute__((packed)) s {{ {members} }};"
    signature = interface_of(source + "__dpa_global__ void k(struct s v) {}").kernel("k")
    with pytest.raises(dp.BuildError, match=rf"k cannot take v \(struct s\) by value.*{doubt}"):
        generate("app", [signature])
