"""The figures by which the semantic tier is held to account."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from benchmarks.quality.labelled import Labelled
from evidence_ledger.checks.judging import Pair
from evidence_ledger.checks.text.doubt import is_final, is_unsure
from evidence_ledger.checks.text.language.statements import read_statement
from evidence_ledger.checks.text.language.support import Support, assess_support
from evidence_ledger.checks.text.language.text import Text


class Share(NamedTuple):
    """A fraction that shows its counts."""

    part: int
    whole: int

    @property
    def value(self) -> float:
        return self.part / self.whole if self.whole else 0.0

    def __str__(self) -> str:
        return f"{self.value:.3f} ({self.part}/{self.whole})"


class Agreement(NamedTuple):
    """How the pairs that were given a stance compare with those that are labelled so."""

    precision: Share
    recall: Share

    @property
    def f1(self) -> float:
        return Share(2 * self.recall.part, self.precision.whole + self.recall.whole).value

    def __str__(self) -> str:
        return f"precision {self.precision}, recall {self.recall}, F1 {self.f1:.3f}"


def fast_support(pair: Pair) -> Support:
    return assess_support(read_statement(pair.claim, None, None, None), Text(pair.passage))


def both_tiers(fast: Sequence[Support], judged: Sequence[str]) -> list[str]:
    """As the pipeline combines them for a claim of low consequence."""
    return [stance if is_unsure(rules) else rules.stance for rules, stance in zip(fast, judged, strict=True)]


def all_judged(fast: Sequence[Support], judged: Sequence[str]) -> list[str]:
    """As the pipeline combines them for a claim of high consequence."""
    return [rules.stance if is_final(rules) else stance for rules, stance in zip(fast, judged, strict=True)]


def agreement(rows: Sequence[Labelled], said: Sequence[str], stance: str) -> Agreement:
    labels = [row.label for row in rows]
    right = list(zip(labels, said, strict=True)).count((stance, stance))
    return Agreement(Share(right, said.count(stance)), Share(right, labels.count(stance)))


def upheld(rows: Sequence[Labelled], said: Sequence[str], *, is_true: bool) -> Share:
    """Of the true or the false claims, those that some passage supports and none refutes."""
    claims = defaultdict(set)
    for row, stance in zip(rows, said, strict=True):
        if row.is_true is is_true:
            claims[row.group, row.pair.claim].add(stance)
    return Share(sum("supports" in found and "refutes" not in found for found in claims.values()), len(claims))


def both_ways(rows: Sequence[Labelled], said: Sequence[str]) -> tuple[list[Labelled], list[str]]:
    """Two claims corroborate or contest each other only if each is judged so against the other."""
    stances = [one if one == other else "unconfirmed" for one, other in zip(said[::2], said[1::2], strict=True)]
    return list(rows[::2]), stances
