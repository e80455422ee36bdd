"""The address space, and what the checks see of it."""
