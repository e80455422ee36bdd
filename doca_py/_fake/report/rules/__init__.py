"""What each finding means, its cure, and the evidence for it."""
