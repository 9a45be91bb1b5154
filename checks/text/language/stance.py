"""The answer that the rules give about one passage."""

from typing import Literal

import msgspec


class Support(msgspec.Struct, frozen=True, gc=False):
    """Whether a passage bears a claim out."""

    stance: Literal["supports", "refutes", "unconfirmed"]
    reason: str | None
    """Why it does not support."""
    hedged: bool
    score: float
    """The share of the claim's wording that the passage has, from 0 to 1."""


def unconfirmed(reason: str, score: float = 0.0) -> Support:
    return Support("unconfirmed", reason, hedged=False, score=score)


UNRELATED = unconfirmed("unrelated")
SUPPORTED = Support("supports", None, hedged=False, score=1.0)
