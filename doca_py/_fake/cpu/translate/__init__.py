"""Translates RV64 code to Python."""
