"""Turns C calls into calls of the fake's driver, wherever the C code runs."""
