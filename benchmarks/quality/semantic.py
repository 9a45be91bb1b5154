"""python -m benchmarks.quality.semantic DATA_DIR [--model NAME] [--fitted] [--sets NAME...]

The semantic tier beside the fast tier and the plain model, on the part of the data that nothing was fitted to.
"""

import argparse
import random
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path
from time import process_time

from benchmarks.quality.labelled import Labelled, Part, read_part
from benchmarks.quality.logit_cache import CachedNetwork
from benchmarks.quality.measures import agreement, all_judged, both_tiers, both_ways, fast_support, upheld
from evidence_ledger.app.semantic import DEFAULT_MODEL, load_model
from evidence_ledger.app.semantic.judge import ModelJudge
from evidence_ledger.app.semantic.model_files import ModelFiles
from evidence_ledger.checks.judging import Judge
from evidence_ledger.checks.text.doubt import is_unsure

_TIMED_PAIRS = 96
_TURN = 16


def _plain_model(files: ModelFiles) -> Judge | None:
    if not (find_spec("torch") and find_spec("transformers")):
        print("The plain model is left out: it needs benchmarks/quality/requirements.txt.")
        return None
    from benchmarks.quality.plain import PlainJudge

    return PlainJudge(files)


def _print_speed(name: str, rows: list[Labelled], ours: Judge, plain: Judge) -> None:
    """The two take turns, so that whatever else the machine does slows both alike."""
    distinct = list(dict.fromkeys(row.pair for row in rows))
    pairs = random.Random(0).sample(distinct, min(_TIMED_PAIRS, len(distinct)))
    pairs.sort(key=lambda pair: len(pair.passage) + len(pair.claim))
    seconds = {ours: 0.0, plain: 0.0}
    for start in range(0, len(pairs), _TURN):
        for judge in seconds:
            started = process_time()
            judge.judge(pairs[start : start + _TURN])
            seconds[judge] += process_time() - started
    print(
        f"{name}, {len(pairs)} pairs, one thread: the judge does {len(pairs) / seconds[ours]:.2f} a CPU second, "
        f"the plain model {len(pairs) / seconds[plain]:.2f}: {seconds[plain] / seconds[ours]:.1f} times as many",
        flush=True,
    )


def _stances(judge: Judge, rows: list[Labelled]) -> list[str]:
    return [score.stance for score in judge.judge([row.pair for row in rows])]


def _print_quality(title: str, name: str, rows: list[Labelled], said: list[str]) -> None:
    if name == "claims":
        rows, said = both_ways(rows, said)
    print(f"  {title}")
    for stance in ("supports", "refutes"):
        print(f"    {stance}: {agreement(rows, said, stance)}")
    if name == "factcheck":
        false_ones = upheld(rows, said, is_true=False)
        true_ones = upheld(rows, said, is_true=True)
        print(f"    supported and uncontested: {false_ones} of false claims, {true_ones} of true ones")


def report(
    data: Path, model: str = DEFAULT_MODEL, sets: Sequence[str] = Part._fields, *, held_out: bool = True
) -> None:
    part = read_part(data, held_out=held_out)
    files = ModelFiles(model)
    judge = ModelJudge(CachedNetwork(files))
    print(judge.identity)
    plain = _plain_model(files)
    if plain:
        uncached = load_model(model)
        _print_speed("Factcheck-Bench", part.factcheck, uncached, plain)
        _print_speed("FEVER Symmetric", part.fever, uncached, plain)
    for name in sets:
        rows = getattr(part, name)
        fast = [fast_support(row.pair) for row in rows]
        print(f"\n{name}: the fast rules are unsure of {sum(map(is_unsure, fast))} of {len(rows)} pairs", flush=True)
        _print_quality("Fast tier", name, rows, [support.stance for support in fast])
        judged = _stances(judge, rows)
        _print_quality("Both tiers", name, rows, both_tiers(fast, judged))
        _print_quality("For claims of high consequence", name, rows, all_judged(fast, judged))
        if plain:
            _print_quality("Plain model", name, rows, _stances(plain, rows))


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.quality.semantic")
    parser.add_argument("data", type=Path, help="the folder with the data sets that docs/figures.md lists")
    parser.add_argument("--model", default=DEFAULT_MODEL, help="a Hugging Face name or a folder")
    parser.add_argument("--sets", nargs="+", choices=Part._fields, default=Part._fields)
    parser.add_argument("--fitted", action="store_true", help="report on the part that was fitted to")
    arguments = parser.parse_args()
    report(arguments.data, arguments.model, arguments.sets, held_out=not arguments.fitted)


if __name__ == "__main__":
    main()
