"""The wire, and capture files."""
