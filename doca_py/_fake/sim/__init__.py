"""The discrete-event simulation: the clock, the scheduling policy and wait queues."""
