"""The work behind the pytest plugin, imported only by projects that use it."""
