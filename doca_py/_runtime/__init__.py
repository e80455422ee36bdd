"""What a backend offers besides its C calls: loading programs, waiting and background work."""
