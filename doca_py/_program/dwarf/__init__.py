"""Reads types, lines and call frames from DWARF."""
