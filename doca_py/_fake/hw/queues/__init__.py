"""WorkRequest queues and completion queues."""
