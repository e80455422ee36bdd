"""Findings about RDMA, verbs, tables and the C library."""

from doca_py._fake.report.rule import Rule

RULES = (
    Rule(
        "rdma-not-connected",
        "warning",
        "Work is posted on a connection or a queue pair that is not ready: its two ends are not "
        "connected to each other, or its peer has closed or failed.",
        "call `connect` on both ends, each with the other's details, and keep both open",
        "documented: each end connects with the details that the other exported",
    ),
    Rule(
        "rdma-no-receive",
        "warning",
        "A send, or a write with an immediate, finds no receive until a wait fails or its "
        "retries run out.",
        "post one receive on the peer for each message, and with verbs commit it",
        "assumed: RDMA retries without end, which NVIDIA's samples need, and verbs as `rnr_retry` "
        "says",
    ),
    Rule(
        "rdma-refused",
        "warning",
        "An operation has a wrong key, leaves its memory, lacks a permission, is a misaligned "
        "atomic, or is longer than the receive. It completes with an error, as does all later "
        "work on the connection.",
        "use each side's own mmap and stay within it, and give the access both to the peer's mmap "
        "and to its endpoint or queue pair",
        "documented: the access flags and the error types; assumed: the rest, as in InfiniBand",
    ),
    Rule(
        "verbs-not-committed",
        "warning",
        "A wait fails while verbs work is posted and not committed.",
        "call `doca_dpa_dev_verbs_qp_commit_send` after posting sends, and the queue's "
        "`commit_recv` after posting receives",
        "documented: a commit hands over the posts of one direction; assumed: none starts before",
    ),
    Rule(
        "verbs-no-fence",
        "warning",
        "A lightweight commit follows a post with no memory fence between them.",
        "call `__dpa_thread_memory_writeback()` before the `lw_commit`, or use the plain commit",
        "documented: the caller must fence; assumed: which fence",
    ),
    Rule(
        "verbs-slot-reused",
        "warning",
        "A verbs send takes the slot of an earlier one, before the kernel has read a completion "
        "of that request or of a later one. The earlier one was done, so the fake goes on.",
        "signal at least one request in every `send_size`, and read its completion before you "
        "post more than `send_size` requests after the last one that is known to be done",
        "assumed: a request keeps its slot until then, as in libibverbs; reported: callers must "
        "keep the queues from overflowing",
        default=False,
    ),
    Rule(
        "verbs-bad-request",
        "warning",
        "A work request has an unknown opcode, too many entries, a short receive list with no "
        "terminating entry, or an atomic's result that is not 8 bytes; or a shared receive queue "
        "is used against its type. Such a send completes with an error.",
        "use the header's constants, keep lists within `max_sges`, and end a shorter receive list "
        "with an entry whose lkey is `DOCA_DPA_DEV_VERBS_SGE_TERMINATING_LKEY`",
        "documented: the opcodes, the terminating entry and the types; assumed: what a card does",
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
