"""How two verdicts on one attempt differ."""

from collections.abc import Iterator
from typing import Any

import msgspec

from evidence_ledger.schemas.answers import Grounding, Verdict
from evidence_ledger.schemas.printing import answer_json, plain


class Difference(msgspec.Struct):
    """One field in which two verdicts disagree."""

    field: str
    """Such as claims[0].level."""
    recorded: Any
    recomputed: Any


def differences(recorded: Verdict, recomputed: Verdict) -> list[Difference]:
    """In all but their places in the log and the names of their policy and rules."""
    before = answer_json(recorded)
    after = answer_json(recomputed)
    for fields in (before, after):
        del fields["policy"], fields["rules"], fields["advice"]
        fields["grounding"] = fields["grounding"] or plain(Grounding())
    return list(_between("", before, after))


def _between(path: str, before: Any, after: Any) -> Iterator[Difference]:
    if before == after:
        return
    if isinstance(before, dict) and isinstance(after, dict):
        for name in before:
            yield from _between(f"{path}.{name}".lstrip("."), before[name], after[name])
    elif path.endswith(("claims", "evidence")):
        if len(before) != len(after):
            yield Difference(f"{path}.length", len(before), len(after))
        for index, pair in enumerate(zip(before, after, strict=False)):
            yield from _between(f"{path}[{index}]", *pair)
    else:
        yield Difference(path, before, after)
