"""Findings about message queues, and memory that is exported over PCI."""

from doca_py._fake.report.rule import Rule

RULES = (
    Rule(
        "comch-no-credit",
        "warning",
        "A wait fails while the CPU has a message for a DPA consumer that has no credit.",
        "grant credits with `doca_dpa_dev_comch_consumer_ack`: once at the start, and again for "
        "each message, after `doca_dpa_dev_comch_consumer_completion_ack`, which grants none",
        "documented: each message needs a credit; observed in DOCA 3.1: a credit is lost unless "
        "the consumer completion has a free slot for it",
    ),
    Rule(
        "comch-no-receive",
        "warning",
        "A kernel posts a message for which the CPU has no receive posted. The message is lost.",
        "post only while `doca_dpa_dev_comch_producer_is_consumer_empty` is 0, or make the queue "
        "larger",
        "observed in DOCA 3.1: a post neither checks nor waits; assumed: what a card does then",
    ),
    Rule(
        "comch-message-too-long",
        "warning",
        "A kernel posts a message that is longer than its consumer takes. The message is lost.",
        "raise `max_message`, or move the data with `doca_dpa_dev_comch_producer_dma_copy`",
        "observed in DOCA 3.1: a post does not check the length; assumed: what a card does then",
    ),
    Rule(
        "comch-copy-limit",
        "warning",
        "A producer's copy is longer than 8,192 bytes, or is longer than 128 and no multiple of "
        "128. The fake makes the copy. The limits are the profile's `comch_max_copy` and "
        "`comch_copy_block`.",
        "split the copy, and round its length up",
        "reported: such copies fail, or never complete",
    ),
    Rule(
        "pci-export-closed",
        "warning",
        "A copy uses imported memory whose exporter has closed it. The copy never completes, and "
        "holds up its queue.",
        "keep the export open until the kernels that use it have stopped",
        "reported for a producer's copy; assumed for async ops",
    ),
)
