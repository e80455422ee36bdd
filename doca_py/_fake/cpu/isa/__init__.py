"""The instruction set and the calling convention."""
