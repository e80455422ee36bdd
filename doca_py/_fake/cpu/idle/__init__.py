"""Detects loops that only wait, so that they cost no time."""
