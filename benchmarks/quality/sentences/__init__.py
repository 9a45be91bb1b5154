"""Fits and measures the scorer of statements (N6)."""
