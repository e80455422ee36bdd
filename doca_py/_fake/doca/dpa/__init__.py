"""DOCA DPA."""
