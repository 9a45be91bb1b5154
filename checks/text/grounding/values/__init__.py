"""Finds the specific values in a text, and gives each a key that is the same for all its spellings (N1)."""
