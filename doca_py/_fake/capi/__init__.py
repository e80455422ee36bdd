"""C host programs on the fake: the SDK that they build with, and what carries their calls."""
