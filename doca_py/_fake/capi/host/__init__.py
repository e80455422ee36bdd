"""Serves C programs that run in processes of their own."""
