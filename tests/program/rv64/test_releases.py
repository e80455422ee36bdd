"""What a kernel may use depends on the DOCA release. The lists are from NVIDIA's headers."""

import pytest

import doca_py as dp
from doca_py._program.rv64.clang import build_image
from doca_py._releases import parse_release

DEVICE = "#include <doca_dpa_dev.h>\n"


def build(source, release):
    return build_image(dp.Program.from_source(source), parse_release(release))


def kernel(before, body):
    return f"{before}\n__dpa_global__ void k(void) {{ {body}; }}"


@pytest.mark.parametrize(
    ("before", "body", "name"),
    [
        (DEVICE, "doca_dpa_dev_thread_retrigger()", "doca_dpa_dev_thread_retrigger"),
        (DEVICE, "if (0) doca_dpa_dev_completion_element_get_qpn(0)", r"\w+_get_qpn"),
        ("#include <doca_error.h>", "(void)DOCA_ERROR_DEVICE_FATAL_ERROR", r"\w+_FATAL_ERROR"),
        ("#include <doca_dpa_dev_verbs.h>", "", "doca_dpa_dev_verbs.h"),
        (
            "void doca_dpa_dev_verbs_send_wr_set_opcode(void *, int);",
            "doca_dpa_dev_verbs_send_wr_set_opcode(0, 0)",
            r"\w+_set_opcode",
        ),
    ],
)
def test_what_a_release_lacks_fails_its_build(before, body, name):
    for release in ("2.10", "3.0"):
        with pytest.raises(dp.BuildError, match=f"DOCA {release} has no {name}") as caught:
            build(kernel(before, body), release)
        assert caught.value.line == 1 + (before.count("\n") + 1 if body else 0)
        assert "only part of the SDK" not in str(caught.value)
    assert "k" in build(kernel(before, body), "3.1").functions


PORTABLE = """
#include <doca_dpa_dev.h>
#include <doca_version.h>
#include <libflexio-dev/flexio_dev.h>

#if DOCA_VERSION_MAJOR < 3
static void doca_dpa_dev_thread_retrigger(void) {}
#endif
__dpa_global__ void k(void) { doca_dpa_dev_thread_retrigger(); }
const char version[] = DOCA_VERSION_STRING;
enum {
    DOCA = DOCA_VERSION_MAJOR * 100 + DOCA_VERSION_MINOR,
    FLEXIO = FLEXIO_DEV_CURRENT_VERSION >> 16,
#if __has_include(<doca_dpa_dev_verbs.h>)
    VERBS = 1,
#else
    VERBS = 0,
#endif
};
"""


@pytest.mark.parametrize(
    ("release", "expected"), [("2.10", [210, 25 << 8 | 1, 0]), ("3.1", [301, 25 << 8 | 7, 1])]
)
def test_a_kernel_can_ask_for_the_release(release, expected):
    image = build(PORTABLE, release)
    assert [image.interface.constant(name) for name in ("DOCA", "FLEXIO", "VERBS")] == expected
    assert any(f"{release}.0000\0".encode() in segment.data for segment in image.segments)
