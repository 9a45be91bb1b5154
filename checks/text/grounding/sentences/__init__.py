"""Scores each statement of fact in a reply against the run's grounds (N6)."""
