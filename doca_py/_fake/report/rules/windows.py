"""The findings about windows, external pointers and FlexIO."""

from doca_py._fake.report.rule import Rule

RULES = (
    Rule(
        "window-not-configured",
        "error",
        "A window pointer is used in an activation that has not configured a window.",
        "call flexio_dev_window_config, or get the external pointer, in every activation",
        "reported: a handler's entry clears its window configuration",
    ),
    Rule(
        "window-bad-key",
        "error",
        "The selected key does not cover or permit the access. Neither `window_config` nor "
        "`ptr_acquire` checks the key, so this comes at the first load or store.",
        "pass the id, the lkey and the address of one and the same window",
        "reported: a dead mapping crashes the thread; assumed for the other cases",
    ),
    Rule(
        "window-config-failed",
        "warning",
        "A window pointer is used although the last `flexio_dev_window_config` failed.",
        "pass the window's id, and check the status that the call returns",
        "documented: the call returns a status",
    ),
    Rule(
        "window-no-writeback",
        "warning",
        "An activation ends, or a wait fails, with window stores unflushed. The return "
        "of an RPC flushes them.",
        "call __dpa_thread_window_writeback() after the stores",
        "documented",
    ),
    Rule(
        "window-stale-read",
        "warning",
        "A load returns cached bytes that have since changed in host memory. A polling loop "
        "that does so once, and invalidates on its next turn, is not reported.",
        "call __dpa_thread_window_read_inv() before the load, inside the loop if it polls",
        "documented",
    ),
    Rule(
        "window-wrong-fence",
        "warning",
        "A memory write-back or a C11 fence stands where an unflushed store or a stale load "
        "needed a window fence.",
        "use __dpa_thread_window_writeback() and __dpa_thread_window_read_inv()",
        "documented",
    ),
    Rule(
        "window-line-shared",
        "warning",
        "The host stored to a 64-byte line while the device held it dirty. The fake keeps both "
        "stores; a card may write the whole line back and undo the host's. With `data-race` on, "
        "also a line that someone else changes between two write-backs, with no handshake.",
        "give each 64-byte line one writer",
        "reported",
    ),
    Rule(
        "window-unaligned",
        "warning",
        "Memory reached through a window is not whole 64-byte lines.",
        "register whole lines: an array from dp.host_array() or a slice of one, or in C memory "
        "from `aligned_alloc(64, size)`",
        "documented: the alignment; what breaking it does is unknown",
    ),
    Rule(
        "window-switched",
        "warning",
        "A DOCA external pointer is used after another mmap was selected, or after a get or set of "
        "a sync event whose subscriber is the CPU. The access goes through.",
        "get the external pointer again after using another mmap, or use one mmap for both",
        "observed for sync events; reported for mmaps, where the reports conflict",
    ),
    Rule(
        "window-entity",
        "warning",
        "Window entity 1 is used. Its pointers are those of entity 0, whose key is tried first.",
        "use FLEXIO_DEV_WINDOW_ENTITY_0 in every call, and switch keys with mkey_config",
        "reported: one release gives the same pointer for both entities",
    ),
    Rule(
        "window-extended-mmap",
        "warning",
        "An external pointer is taken from an mmap of an extended context. Its stores are lost.",
        "register the memory with the base context",
        "documented",
    ),
    Rule(
        "window-atomic",
        "warning",
        "An atomic instruction works on window memory. It acts as a plain load and store.",
        "keep locks and shared counters in the heap, and give each window line one writer",
        "assumed",
    ),
    Rule(
        "window-copy-unsupported",
        "warning",
        "`flexio_dev_window_copy_from_host` is called with a `release` before 3.2. The fake "
        "invalidates and copies, as later releases do.",
        "acquire a pointer, call __dpa_thread_window_read_inv(), and copy from the pointer",
        "documented: FlexIO 25.1 marks the call as unsupported; reported: it works in 25.10",
    ),
    Rule(
        "flexio-error",
        "error",
        "The program called `flexio_dev_error`.",
        "look at the check that leads to this call",
        "documented",
    ),
    Rule(
        "flexio-queue-paused",
        "warning",
        "A wait fails while a paused command queue holds tasks.",
        "call queue.start(), which is flexio_cmdq_state_running",
        "documented",
    ),
    Rule(
        "flexio-yield-ignored",
        "warning",
        "`flexio_dev_yield` is called outside a continuable handler, where it does nothing.",
        "make the handler with continuable=True",
        "documented",
    ),
    Rule(
        "flexio-no-stream",
        "warning",
        "A message goes to a stream that the host has not opened, and is lost.",
        "pass the id of an open process.message_stream(), or use flexio_dev_print",
        "documented",
    ),
)
