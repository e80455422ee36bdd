"""Findings about RDMA, tables and the C library."""

from doca_py._fake.report.rule import Rule

RULES = (
    Rule(
        "rdma-not-connected",
        "warning",
        "Work is posted on a connection whose two ends are not connected to each other, or whose "
        "peer has closed.",
        "call `connect` on both ends, each with the other's details, and keep both open",
        "documented: each end connects with the details that the other exported",
    ),
    Rule(
        "rdma-no-receive",
        "warning",
        "A wait ends in vain while a send, or a write with an immediate, waits for a receive.",
        "post one receive for each message, with `doca_dpa_dev_rdma_post_receive` on the peer",
        "assumed: the sender retries without end, which NVIDIA's samples need",
    ),
    Rule(
        "rdma-refused",
        "warning",
        "The peer refuses an operation: it leaves the exported memory, lacks a permission, is a "
        "misaligned atomic, or is longer than the receive. It completes with an error, as does "
        "all later work on the connection.",
        "stay within the peer's mmap, and give the access both to that mmap and to its endpoint",
        "documented: the access flags and the error types; assumed: the rest, as in InfiniBand",
    ),
    Rule(
        "buffer-too-small",
        "warning",
        "The source buffer of a copy, read or write is longer than its destination buffer. The "
        "whole source is copied.",
        "shorten the source with `doca_dpa_dev_buf_set_len`",
        "assumed: these calls take no length",
    ),
    Rule(
        "hash-table-full",
        "error",
        "A new key is added to a full hash table.",
        "create a larger table, or remove keys",
        "documented: the result is undefined",
    ),
    Rule(
        "bad-format",
        "warning",
        "A printf format holds `%n`, floating point or no known conversion, or makes more than "
        "64 KiB of text.",
        "format integers, characters, strings and pointers only, and write a percent sign as `%%`",
        "reported: the card has no floating point; assumed: the rest",
    ),
)
