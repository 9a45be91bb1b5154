"""The semantic tier beside the fast tier and the plain model, on the part of the data that nothing was fitted to."""

import random
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path
from time import process_time

from benchmarks.quality.labelled import Labelled, Part, read_part
from benchmarks.quality.measures import agreement, both_tiers, both_ways, fast_support, upheld
from evidence_ledger.app.semantic import DEFAULT_MODEL, load_model
from evidence_ledger.checks.judging import Judge, Pair
from evidence_ledger.checks.text.doubt import is_unsure

_TIMED_PAIRS = 96
_TURN = 16


class Metered:
    """A judge that is asked about each pair once, and the CPU time that it took."""

    def __init__(self, judge: Judge) -> None:
        self._judge = judge
        self._stances: dict[Pair, str] = {}
        self.seconds = 0.0

    def stances(self, pairs: Sequence[Pair]) -> list[str]:
        new = [pair for pair in dict.fromkeys(pairs) if pair not in self._stances]
        started = process_time()
        scores = self._judge.judge(new)
        self.seconds += process_time() - started
        self._stances.update(zip(new, (score.stance for score in scores), strict=True))
        return [self._stances[pair] for pair in pairs]


def _plain_model() -> Metered | None:
    if not (find_spec("torch") and find_spec("transformers")):
        print("The plain model is left out: it needs benchmarks/quality/requirements.txt.")
        return None
    from benchmarks.quality.plain import PlainJudge
    from evidence_ledger.app.semantic.model_files import ModelFiles

    return Metered(PlainJudge(ModelFiles(DEFAULT_MODEL)))


def _print_speed(name: str, rows: list[Labelled], ours: Metered, plain: Metered) -> None:
    """The two take turns, so that whatever else the machine does slows both alike."""
    distinct = list(dict.fromkeys(row.pair for row in rows))
    pairs = random.Random(0).sample(distinct, min(_TIMED_PAIRS, len(distinct)))
    pairs.sort(key=lambda pair: len(pair.passage) + len(pair.claim))
    ours.seconds = plain.seconds = 0.0
    for start in range(0, len(pairs), _TURN):
        for judge in (ours, plain):
            judge.stances(pairs[start : start + _TURN])
    print(
        f"{name}, {len(pairs)} pairs, one thread: the judge does {len(pairs) / ours.seconds:.2f} a CPU second, "
        f"the plain model {len(pairs) / plain.seconds:.2f}: {plain.seconds / ours.seconds:.1f} times as many",
        flush=True,
    )


def _print_quality(title: str, part: Part, said: list[list[str]]) -> None:
    web, fever, claims = said
    print(
        f"\n{title}\n"
        f"  Factcheck-Bench supports: {agreement(part.factcheck, web, 'supports')}\n"
        f"  Factcheck-Bench refutes: {agreement(part.factcheck, web, 'refutes')}\n"
        f"  supported and uncontested: {upheld(part.factcheck, web, is_true=False)} of false claims, "
        f"{upheld(part.factcheck, web, is_true=True)} of true ones\n"
        f"  FEVER Symmetric supports: {agreement(part.fever, fever, 'supports')}\n"
        f"  FEVER Symmetric refutes: {agreement(part.fever, fever, 'refutes')}\n"
        f"  claims that corroborate: {agreement(*both_ways(part.claims, claims), 'supports')}\n"
        f"  claims that contest: {agreement(*both_ways(part.claims, claims), 'refutes')}",
        flush=True,
    )


def report(data: Path) -> None:
    part = read_part(data, held_out=True)
    judge = load_model(None)
    print(judge.identity)
    ours, plain = Metered(judge), _plain_model()
    if plain:
        _print_speed("Factcheck-Bench", part.factcheck, ours, plain)
        _print_speed("FEVER Symmetric", part.fever, ours, plain)
    pairs = [[row.pair for row in rows] for rows in part]
    fast = [list(map(fast_support, some)) for some in pairs]
    print(f"The fast rules are unsure of {sum(map(is_unsure, fast[0]))} of {len(fast[0])} Factcheck-Bench pairs.")
    _print_quality("Fast tier", part, [[support.stance for support in some] for some in fast])
    judged = list(map(ours.stances, pairs))
    _print_quality("Both tiers", part, list(map(both_tiers, fast, judged)))
    _print_quality("The judge on every pair, as for claims of high consequence", part, judged)
    if plain:
        _print_quality("Plain model", part, list(map(plain.stances, pairs)))
