"""Probes, benchmarks and self-tests for a card. They also run on the fake."""
