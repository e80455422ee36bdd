"""The card: processes, threads, memory keys, queues and windows, under both DOCA and FlexIO."""
