"""What the heaviest events cost: the proof of invariant 8."""
