"""The experiments of `doca-py probe`, by topic."""
