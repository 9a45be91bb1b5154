"""Checks of the keyword options that steps, turns and gates take."""

from collections.abc import Collection, Iterable


def check_options(owner: str, given: Iterable[str], known: Collection[str]) -> None:
    """Python does not hold `**options` to their TypedDict, and a misspelt one must not pass."""
    unknown = [name for name in given if name not in known]
    if unknown:
        raise TypeError(f"{owner} has no option {min(unknown)!r}")


def check_retries(retries: int) -> None:
    if retries < 0:
        raise ValueError("retries must not be negative")
