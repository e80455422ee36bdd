"""The limits of a build. docs/programs.md states them."""

MAX_SOURCE_BYTES = 32 << 20
MAX_ATTRIBUTES_BYTES = 64 << 10

MAX_IMAGE_PART_BYTES = 128 << 20
"""Applies to code and to static data separately, as in the DPA's own linker script."""

MAX_OUTPUT_BYTES = 2 * MAX_IMAGE_PART_BYTES + (64 << 20)
"""For any one file that a tool writes, so that a vast initialised array cannot fill the disk."""

MAX_TOOL_SECONDS = 600


def mebibytes(size: int) -> str:
    return f"{size / (1 << 20):,.1f}".removesuffix(".0") + " MiB"
