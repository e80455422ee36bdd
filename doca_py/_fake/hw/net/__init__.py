"""The network between linked cards."""
