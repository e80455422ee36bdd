"""Findings about threads, queues and handles."""

from doca_py._fake.report.rule import Rule

RULES = (
    Rule(
        "bad-handle",
        "error",
        "A handle is unset, of another kind, truncated, destroyed, or from an unrelated context.",
        "pass the object itself, in a parameter or field of its own `doca_dpa_dev_*_t` type",
        "documented: device calls return no status, so a card cannot report it",
    ),
    Rule(
        "watchdog",
        "error",
        "One activation outlasts the run-time limit: 120 s of device time, or `watchdog=`.",
        "bound each activation, and go on with `doca_dpa_dev_thread_retrigger` or a new launch",
        "documented: the limit is fatal; reported: it struck after about 120 s",
    ),
    Rule(
        "long-activation",
        "warning",
        "One activation passes the limit that the card states, 12 s of device time.",
        "bound each activation, and go on with `doca_dpa_dev_thread_retrigger` or a new launch",
        "reported: `doca_dpa_get_kernel_max_run_time` gave 12 on BlueField-3",
    ),
    Rule(
        "copy-out-of-range",
        "error",
        "A posted copy leaves its mmap, or writes to one that is read-only.",
        "pass absolute addresses (`mmap.address + offset`), destination first, within the mmaps",
        "documented: addresses are absolute; assumed: what a card does otherwise",
    ),
    Rule(
        "queue-overflow",
        "error",
        "A work queue is posted past its size, or a completion queue receives past its size.",
        "make the queue larger, or read and acknowledge completions before posting more",
        "documented: a post cannot report a full queue; assumed: what a card does then",
    ),
    Rule(
        "threshold-out-of-range",
        "warning",
        "`post_wait_gt` meets a threshold, or an event value, above 254.",
        "set the event back to 0 between rounds, or use `doca_dpa_dev_sync_event_post_wait_ne`",
        "documented: both must stay within 0..254",
    ),
    Rule(
        "completion-over-acked",
        "warning",
        "More completion elements are acknowledged than were read.",
        "count the elements that you get from the completion, and acknowledge that many",
        "assumed",
    ),
    Rule(
        "completion-not-armed",
        "warning",
        "A wait fails while elements are pending on a queue that was not re-armed.",
        "call `doca_dpa_dev_completion_request_notification` before each reschedule",
        "documented: each wake-up needs a new request",
    ),
    Rule(
        "ops-not-flushed",
        "warning",
        "A wait fails while posted work has never been flushed.",
        "pass `DOCA_DPA_DEV_SUBMIT_FLAG_FLUSH` with the last operation of a batch",
        "documented: work without the flag may be held back",
    ),
    Rule(
        "ops-not-reported",
        "warning",
        "A wait fails while the completion of a copy is still deferred, or after verbs "
        "work that is not signalled.",
        "leave `DOCA_DPA_DEV_SUBMIT_FLAG_OPTIMIZE_REPORTS` off the last operation of a batch",
        "documented: the flag defers the report until an operation without it",
    ),
    Rule(
        "thread-returned",
        "error",
        "A thread or an event handler returns without reschedule or finish.",
        "end every path with `doca_dpa_dev_thread_reschedule()` or "
        "`doca_dpa_dev_thread_finish()`, or with their `flexio_dev_` forms in a handler",
        "observed: dpacc's wrapper clears the return address, so the return jumps to address 0",
    ),
    Rule(
        "event-add-unsupported",
        "warning",
        "A thread or an RPC adds to a sync event whose subscriber is the CPU. With a `release` up "
        "to 3.1 this is an error, whatever the checks. With no `release` named it is only logged, "
        "unless `checks` names its code.",
        "keep the count in the heap and call `doca_dpa_dev_sync_event_update_set` with it, or "
        'create the event with `subscriber="dpa"`',
        "observed: up to DOCA 3.1 the add needs a queue that only a launched kernel has; "
        "reported: one user has results with it on 3.4",
        default=False,
    ),
    Rule(
        "launch-blocked",
        "warning",
        "A wait fails while a launch is queued behind one that its wait event holds. Only "
        "direct driver calls can do this; `ctx.launch` holds such a launch on the host.",
        "launch the signaller before the waiter, or let the host set the awaited event",
        "observed: a context dispatches its launches in order, from one queue",
    ),
    Rule(
        "read-behind-launch",
        "warning",
        "`doca_dpa_d2h_memcpy` is called while a launch is held by its wait event. It reports "
        "success and leaves the destination unfilled.",
        "read the heap before that launch, or after it has started",
        "observed: the copy is posted on the launches' queue, and is not waited for",
    ),
    Rule(
        "notify-disabled",
        "warning",
        "A program built with `Generating_Empty_CQE` off notifies a thread, which stays asleep.",
        "put `Generating_Empty_CQE: true` under `Feature_list:` in the attributes file; in an "
        "`attributes` dict, set it to True or leave it out",
        "reported: the RPC returned, the thread stayed idle, and this setting cured it",
    ),
    Rule(
        "device-not-set",
        "warning",
        "With an extended context in use, a kernel uses a queue without selecting the context "
        "that owns it. A notification to a thread of an extended context is then lost.",
        "pass the owning context to the kernel, and call `doca_dpa_dev_device_set` with it first",
        "documented: the call is required; reported: a notification does not cross contexts",
    ),
    Rule(
        "thread-not-run",
        "warning",
        "A thread is notified before `run()`, and the notification is lost; or a wait fails "
        "while a completion is pending for such a thread.",
        "call `thread.run()` first",
        "assumed: DOCA does not say whether an early notification is kept",
    ),
    Rule(
        "thread-run-early",
        "warning",
        "A completion is attached to a thread after `run()`.",
        "create the thread's completions first, and call `thread.run()` last",
        "documented: that is the order, though no error is listed for another",
    ),
    Rule(
        "thread-never-woken",
        "warning",
        "A wait fails while a runnable thread has never been activated.",
        "call `thread.notify()`, or post work to its completion: `run()` alone executes nothing",
        "documented: only a completion or a notification activates a thread",
    ),
    Rule(
        "thread-finished",
        "warning",
        "A wait fails after a thread that had finished was notified, or got frames or messages.",
        "end with `doca_dpa_dev_thread_reschedule()` for as long as the thread has work to come",
        "documented: nothing wakes a finished thread",
    ),
    Rule(
        "thread-abandoned",
        "warning",
        "A thread is closed after its first wake-up and before it has run.",
        "have the thread update a sync event, and wait for that before closing",
        "documented: a notification returns at once",
        default=False,
    ),
    Rule(
        "wrong-caller",
        "warning",
        "An RPC or a launched kernel makes a call that is meant for threads, or the reverse; or "
        "an RPC asks for its rank or the number of threads.",
        "return from RPCs and launched kernels; keep reschedule, finish and local storage to "
        "threads, and yield to launched kernels",
        "documented: each call names the kind of kernel that it is for; observed: an RPC has no "
        "storage for a rank",
    ),
    Rule(
        "eu-starved",
        "warning",
        "A wait fails while work waits for an execution unit that others never give up.",
        "use fewer threads or another EU, or have the holders reschedule or yield as they wait",
        "reported: scheduling is cooperative, and threads run to completion",
    ),
    Rule(
        "log-suppressed",
        "warning",
        "A wait fails, and all that a thread has logged was below the context's log level.",
        "the thread did run: log at `INFO` or above, or raise the context's log level",
        "documented: the level is INFO by default",
    ),
    Rule(
        "log-overflow",
        "warning",
        "One activation prints more than the profile's `max_log_bytes`. The rest is dropped.",
        "print less, or raise `max_log_bytes` in the DeviceProfile",
        "documented: a card can drop lines; assumed: the amount",
    ),
    Rule(
        "device-killed",
        "error",
        "`device.faults.kill()` was called, or the simulator was stopped in mid-instruction.",
        "close the context and create another",
        "documented: the fatal state cannot be cleared",
    ),
)
