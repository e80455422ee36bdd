"""DOCA Core."""
