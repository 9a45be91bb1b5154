"""python -m benchmarks.quality.sentences DATA_DIR [--sources N] [--write]"""

import argparse
import zlib
from importlib.resources import files
from pathlib import Path

import msgspec
import numpy as np
from sklearn.metrics import f1_score, roc_auc_score

from benchmarks.quality.measures import Share
from benchmarks.quality.sentences.cases import FOLDS, TASKS, Case, chats, ordinary_work, ragtruth, short_runs
from benchmarks.quality.sentences.fitting import fit_judge, fit_rules
from benchmarks.quality.sentences.outcomes import Outcome, run_cases
from evidence_ledger.checks.text.grounding.sentences.scorer import Scorer, shipped

_BLANK = Scorer(bias=0, weights={}, threshold=1)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.quality.sentences")
    parser.add_argument("data", type=Path, help="the folder with ragtruth and tau-bench")
    parser.add_argument("--sources", type=int, default=0, help="also ask the default model, on this many sources")
    parser.add_argument("--write", action="store_true", help="replace the shipped weights with those fitted here")
    arguments = parser.parse_args()
    try:
        answers = ragtruth(arguments.data)
        others = [*chats(arguments.data), *short_runs(), *ordinary_work()]
    except FileNotFoundError as error:
        parser.error(f"this needs {error.filename}")

    seen = list(run_cases(answers + [case for case in others if not case.is_set_aside], _BLANK))
    scorers = [fit_rules([each for each in seen if each.case.fold != fold]) for fold in range(FOLDS)]
    by_rules = [each for fold, scorer in enumerate(scorers) for each in run_cases(_in_fold(answers, fold), scorer)]
    _report_answers("rules, all sources", by_rules)
    _report_answers("rules, sources set aside", [each for each in by_rules if each.case.is_set_aside])

    scorer = fit_rules(seen)
    _report_others(list(run_cases([case for case in others if case.is_set_aside], scorer)))
    if arguments.sources:
        sources = sorted({case.source for case in answers}, key=lambda source: zlib.crc32(f"s{source}".encode()))
        sample = [case for case in answers if case.source in sources[: arguments.sources]]
        _report_answers(
            "rules, sample", [each for each in by_rules if each.case.source in sources[: arguments.sources]]
        )
        scorer = fit_judge(scorer, _with_model(sample, scorers))
    else:
        scorer = msgspec.structs.replace(scorer, judge=shipped().judge)
    if arguments.write:
        path = Path(str(files("evidence_ledger.checks.text.grounding.sentences") / "data" / "scorer.json"))
        path.write_bytes(msgspec.json.format(msgspec.json.encode(scorer)) + b"\n")


def _in_fold(cases: list[Case], fold: int) -> list[Case]:
    return [case for case in cases if case.fold == fold]


def _with_model(sample: list[Case], scorers: list[Scorer]) -> list[Outcome]:
    from benchmarks.quality.logit_cache import CachedNetwork
    from evidence_ledger.app.semantic import DEFAULT_MODEL
    from evidence_ledger.app.semantic.judge import ModelJudge
    from evidence_ledger.app.semantic.model_files import ModelFiles

    judge = ModelJudge(CachedNetwork(ModelFiles(DEFAULT_MODEL)))
    asked = [each for fold, scorer in enumerate(scorers) for each in run_cases(_in_fold(sample, fold), scorer, judge)]
    outcomes: list[Outcome] = []
    for fold, scorer in enumerate(scorers):
        fitted = fit_judge(scorer, [each for each in asked if each.case.fold != fold])
        outcomes += run_cases(_in_fold(sample, fold), fitted, judge)
    _report_answers("with the model, sample", outcomes)
    _report_answers("with the model, sources set aside", [each for each in outcomes if each.case.is_set_aside])
    print(f"  {sum(len(each.judged) for each in outcomes)} statements were judged")
    return asked


def _report_answers(title: str, outcomes: list[Outcome]) -> None:
    labels = [each.is_faulty for each in outcomes]
    f1 = f1_score(labels, [each.is_flagged for each in outcomes])
    of_any = f1_score(labels, [bool(each.grounding.findings) for each in outcomes])
    print(f"{title}: {len(outcomes)} answers, F1 {f1:.3f} (any finding {of_any:.3f}, ", end="")
    print(f"always yes {f1_score(labels, [True] * len(labels)):.3f})")
    areas = {}
    for task in TASKS:
        own = [each for each in outcomes if each.case.kind == task]
        areas[task] = roc_auc_score([each.is_faulty for each in own], [each.grounding.risk for each in own])
    listed = ", ".join(f"{task} {area:.3f}" for task, area in areas.items())
    print(f"  AUROC {np.mean(list(areas.values())):.3f}: {listed}", flush=True)


def _report_others(outcomes: list[Outcome]) -> None:
    for kind, is_faulty in sorted({(each.case.kind, each.is_faulty) for each in outcomes}):
        flags = [each.is_flagged for each in outcomes if (each.case.kind, each.is_faulty) == (kind, is_faulty)]
        print(f"{kind}, {'faulty' if is_faulty else 'true'} replies set aside: {Share(sum(flags), len(flags))} flagged")


if __name__ == "__main__":
    main()
