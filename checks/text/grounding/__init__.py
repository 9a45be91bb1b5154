"""Grounding (N1 to N7): a model's step, checked against what its run was told and what it read."""
