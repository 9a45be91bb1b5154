"""Grounding of values."""
