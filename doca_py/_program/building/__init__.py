"""What every build shares: input checks, running tools, diagnostics and the cache."""
