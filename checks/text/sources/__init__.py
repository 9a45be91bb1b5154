"""Who published a piece of evidence, and which pieces are one source (T1 to T3, C1 to C5)."""
