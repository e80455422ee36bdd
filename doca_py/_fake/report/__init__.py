"""Findings: their rules, and the reporter that collects them."""
