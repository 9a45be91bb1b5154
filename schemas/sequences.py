"""The numbers of ledgered records. Each chain counts its records from 1.

Queries find the last word on a claim, and the order of a run, by these numbers. Repartitioning
moves claims and runs to other chains, so it begins a new era, whose numbers lie above all of the
era before. The count goes on.
"""

ERA = 10**12
"""A sequence number is the era times this, plus the count."""


def count_of(sequence: int) -> int:
    """How many records a chain has, up to and including this one."""
    return sequence % ERA


def next_sequence(last: int, era: int) -> int:
    return era * ERA + count_of(last) + 1
