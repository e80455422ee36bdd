"""Runs the simulation while the host waits, live or seeded."""
