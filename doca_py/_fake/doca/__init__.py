"""DOCA, with a module for each object: its host calls and its device calls."""
