"""Looking inside a fake: gdb's remote protocol, memory after a fault, and counts."""
