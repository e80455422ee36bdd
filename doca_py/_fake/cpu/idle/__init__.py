"""Skips the iterations of a loop whose outcome can be proved without running them."""
