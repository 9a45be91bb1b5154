"""python -m benchmarks.quality.calibrate DATA_DIR [--model NAME]

Fits a model's calibration on the part of the data that is not held out, and adds it to the shipped file.
"""

import argparse
from collections.abc import Callable, Sequence
from pathlib import Path

import msgspec
from sklearn.linear_model import LogisticRegression

from benchmarks.quality.labelled import Labelled, Part, read_part
from benchmarks.quality.measures import Agreement, agreement
from evidence_ledger.app.semantic import DEFAULT_MODEL
from evidence_ledger.app.semantic.calibration import FILE, Calibration, Curve, Curves, can_refute, can_support, shipped
from evidence_ledger.app.semantic.model_files import ModelFiles
from evidence_ledger.app.semantic.network import Network
from evidence_ledger.app.semantic.signals import Reader, Signals, read_signals
from evidence_ledger.schemas.errors import LedgerError

Read = list[tuple[Labelled, Signals | None]]
Merit = Callable[[Agreement], float]

_IS_OPEN = {"supports": can_support, "refutes": can_refute}
_THRESHOLDS = [step / 200 for step in range(1, 200)]
_SMOOTHED_OVER = 4


def _nearness_to(precision: float, recall: float) -> Merit:
    return lambda found: min(found.precision.value / precision, found.recall.value / recall)


def _fit_curve(read: Read, stance: str, names: Sequence[str], merit: Merit) -> Curve:
    """The weights by logistic regression, then the threshold around which the merit is highest."""
    rows = [row for row, _ in read]
    opened = [signals if signals and _IS_OPEN[stance](signals) else None for _, signals in read]
    inputs = [[getattr(signals, name) for name in names] for signals in opened if signals]
    labels = [row.label == stance for row, signals in zip(rows, opened, strict=True) if signals]
    fitted = LogisticRegression(C=3).fit(inputs, labels)
    weights = dict(zip(names, fitted.coef_[0].round(3).tolist(), strict=True))
    curve = Curve(weights, round(float(fitted.intercept_[0]), 3), 0.5)
    chances = [curve.probability(signals) if signals else 0.0 for signals in opened]
    merits = [
        merit(agreement(rows, [stance if chance >= threshold else "" for chance in chances], stance))
        for threshold in _THRESHOLDS
    ]
    best = max(range(len(merits)), key=lambda at: sum(merits[max(at - _SMOOTHED_OVER, 0) : at + _SMOOTHED_OVER + 1]))
    return msgspec.structs.replace(curve, threshold=_THRESHOLDS[best])


def fit(name: str, reader: Reader, part: Part) -> Calibration:
    web, fever, claims = ([(row, read_signals(reader, row.pair)) for row in rows] for rows in part)
    brief = [(row, signals) for row, signals in web + fever + claims if signals and signals.is_brief]
    long = [(row, signals) for row, signals in web if not (signals and signals.is_brief)]
    # Each threshold aims at a precision and a recall.
    long_refutes = _fit_curve(long, "refutes", ["contradiction", "names"], _nearness_to(0.5, 0.25))
    if long_refutes.weights["contradiction"] <= 0:  # so few examples can teach that a surer model is more often wrong
        long_refutes = next(iter(shipped().values())).long.refutes
    return Calibration(
        name,
        brief=Curves(
            supports=_fit_curve(brief, "supports", ["entailment"], _nearness_to(0.9, 0.75)),
            refutes=_fit_curve(brief, "refutes", ["contradiction"], _nearness_to(0.9, 0.68)),
        ),
        long=Curves(
            supports=_fit_curve(
                long, "supports", ["entailment", "contradiction", "wording", "objection"], _nearness_to(0.62, 0.69)
            ),
            refutes=long_refutes,
        ),
    )


def save(digest: str, calibration: Calibration) -> None:
    FILE.write_bytes(msgspec.json.format(msgspec.json.encode({**shipped(), digest: calibration})) + b"\n")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.quality.calibrate")
    parser.add_argument("data", type=Path, help="the folder with the data sets that docs/quality.md lists")
    parser.add_argument("--model", default=DEFAULT_MODEL, help="a Hugging Face name or a folder")
    arguments = parser.parse_args()
    try:
        part, files = read_part(arguments.data, held_out=False), ModelFiles(arguments.model)
        save(files.digest, fit(files.name, Network(files), part))
    except (FileNotFoundError, LedgerError) as error:
        parser.error(str(error))
    print(f"wrote the calibration of {files.name} to {FILE}")


if __name__ == "__main__":
    main()
