"""Moves a drained deployment to more partitions."""
