"""python -m benchmarks.quality.calibrate DATA_DIR [--model NAME] [--every N] [--multilingual]

Fits a model's calibration on the part of the data that is not held out, and adds it to the shipped file.
"""

import argparse
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np
from sklearn.linear_model import LogisticRegression

from benchmarks.quality.labelled import Labelled, Part, read_part
from benchmarks.quality.logit_cache import CachedNetwork
from evidence_ledger.app.semantic import DEFAULT_MODEL
from evidence_ledger.app.semantic.calibration import FILE, Calibration, Curve, Curves, can_refute, can_support, shipped
from evidence_ledger.app.semantic.model_files import ModelFiles
from evidence_ledger.app.semantic.signals import Reader, Signals, read_signals
from evidence_ledger.schemas.errors import LedgerError

_IS_OPEN = {"supports": can_support, "refutes": can_refute}
_THRESHOLDS = np.arange(1, 200) / 200
_SMOOTHED_OVER = 9
# From a fifth to three quarters of a set's long passages support. Each is weighted to the same share, so that the curve
# learns what support looks like, and not which set a passage is from.
_SHARE_OF_SUPPORT = 0.25
_FEWEST_REFUTATIONS = 30


class Example(NamedTuple):
    """A labelled pair as the judge reads it."""

    label: str
    signals: Signals | None
    weight: float = 1.0

    @property
    def is_brief(self) -> bool:
        return self.signals is not None and self.signals.is_brief


class Aim(NamedTuple):
    """A threshold is set where the worse of the two comes nearest to this."""

    precision: float
    recall: float


def _fit_curve(examples: list[Example], stance: str, names: Sequence[str], aim: Aim) -> Curve:
    """The weights by logistic regression, on the pairs that no rule bars from the stance."""
    opened = [each for each in examples if each.signals and _IS_OPEN[stance](each.signals)]
    inputs = [[getattr(each.signals, name) for name in names] for each in opened]
    is_right = np.array([each.label == stance for each in opened])
    weights = np.array([each.weight for each in opened])
    fitted = LogisticRegression(C=3).fit(inputs, is_right, sample_weight=weights)
    chances = fitted.predict_proba(inputs)[:, 1]
    labelled = sum(each.weight for each in examples if each.label == stance)
    merits = []
    for threshold in _THRESHOLDS:
        said = chances >= threshold
        right = weights[said & is_right].sum()
        precision = right / weights[said].sum() if said.any() else 0.0
        merits.append(min(precision / aim.precision, right / labelled / aim.recall))
    smoothed = np.convolve(merits, np.ones(_SMOOTHED_OVER), "same")
    return Curve(
        weights=dict(zip(names, fitted.coef_[0].round(3).tolist(), strict=True)),
        bias=round(float(fitted.intercept_[0]), 3),
        threshold=float(_THRESHOLDS[smoothed.argmax()]),
    )


def _read(reader: Reader, rows: list[Labelled]) -> list[Example]:
    return [Example(row.label, read_signals(reader, row.pair)) for row in rows]


def _reweighted(examples: list[Example]) -> list[Example]:
    counts = Counter(each.label == "supports" for each in examples)
    shares = {True: _SHARE_OF_SUPPORT, False: 1 - _SHARE_OF_SUPPORT}
    weights = {supports: shares[supports] * len(examples) / count for supports, count in counts.items()}
    return [each._replace(weight=weights[each.label == "supports"]) for each in examples]


def _fit_long_supports(examples: list[Example]) -> Curve:
    """On a small sample, the rules' objection can seem to speak for a passage. It is then left out."""
    names = ["entailment", "contradiction", "wording"]
    aim = Aim(precision=0.62, recall=0.6)
    curve = _fit_curve(examples, "supports", [*names, "objection"], aim)
    if curve.weights["objection"] < 0:
        return curve
    return _fit_curve(examples, "supports", names, aim)


def _fit_long_refutes(factcheck: list[Example]) -> Curve:
    """Only Factcheck-Bench labels long passages that refute. With too few of them, the default model's curve stands."""
    if sum(each.label == "refutes" for each in factcheck) >= _FEWEST_REFUTATIONS:
        curve = _fit_curve(factcheck, "refutes", ["contradiction", "names"], Aim(precision=0.5, recall=0.25))
        if curve.weights["contradiction"] > 0:
            return curve
    return next(iter(shipped().values())).long.refutes


def fit(name: str, reader: Reader, part: Part, every: int) -> Calibration:
    pages = [_read(reader, rows[::every]) for rows in (part.factcheck, part.wice, part.expertqa)]
    quotes = _read(reader, part.fever + part.claims + part.languages)
    brief = [each for examples in (quotes, *pages) for each in examples if each.is_brief]
    long_by_set = [[each for each in examples if not each.is_brief] for examples in pages]
    long = [each for examples in long_by_set for each in _reweighted(examples)]
    return Calibration(
        name,
        brief=Curves(
            supports=_fit_curve(brief, "supports", ["entailment"], Aim(precision=0.9, recall=0.75)),
            refutes=_fit_curve(brief, "refutes", ["contradiction"], Aim(precision=0.9, recall=0.68)),
        ),
        long=Curves(
            supports=_fit_long_supports(long),
            refutes=_fit_long_refutes(long_by_set[0]),
        ),
    )


def save(digest: str, calibration: Calibration) -> None:
    FILE.write_bytes(msgspec.json.format(msgspec.json.encode({**shipped(), digest: calibration})) + b"\n")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.quality.calibrate")
    parser.add_argument("data", type=Path, help="the folder with the data sets that docs/figures.md lists")
    parser.add_argument("--model", default=DEFAULT_MODEL, help="a Hugging Face name or a folder")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="read only every Nth of the long passages")
    parser.add_argument("--multilingual", action="store_true", help="fit on the pairs in other languages too")
    arguments = parser.parse_args()
    try:
        part = read_part(arguments.data, held_out=False)
        if not arguments.multilingual:
            part = part._replace(languages=[])
        files = ModelFiles(arguments.model)
        save(files.digest, fit(files.name, CachedNetwork(files), part, arguments.every))
    except (FileNotFoundError, LedgerError) as error:
        parser.error(str(error))
    print(f"wrote the calibration of {files.name} to {FILE}")


if __name__ == "__main__":
    main()
