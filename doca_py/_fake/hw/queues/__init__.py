"""Work queues and completion queues."""
