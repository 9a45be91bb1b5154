"""Labelled pairs for the semantic tier, split into a part to fit on and a part to report on."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from benchmarks.quality import read_rows
from evidence_ledger.checks.judging import Pair

CLAIM_PAIRS = Path(__file__).parent / "sets" / "claim_pairs.json"
LANGUAGES = CLAIM_PAIRS.with_name("languages.json")
_FACTCHECK_LABELS = {"completely-support": "supports", "refute": "refutes"}
_CLAIM_PAIR_LABELS = {"same": "supports", "opposed": "refutes", "compatible": "neither"}
_EXPERTQA_LABELS = {"Complete": "supports", "Partial": "neither", "Incomplete": "neither", "Missing": "neither"}
_CITATION = re.compile(r"\s*\[\d+(?:, ?\d+)*\]")
_FEVER_VARIANT = re.compile(r"000000[234]$")


class Labelled(NamedTuple):
    """A pair, and the stance that its data set gives it."""

    group: int  # a response, a question, or an original pair with its variants; never split
    pair: Pair
    label: str  # "supports", "refutes" or "neither"
    is_true: bool | None = None  # of the claim itself, where that is known


class Part(NamedTuple):
    """One side of the split, set by set."""

    factcheck: list[Labelled]
    fever: list[Labelled]
    claims: list[Labelled]
    wice: list[Labelled]
    expertqa: list[Labelled]
    languages: list[Labelled]


def read_part(data: Path, *, held_out: bool) -> Part:
    """Two groups in five are held out."""

    def side(rows: Iterator[Labelled]) -> list[Labelled]:
        return [row for row in rows if (row.group % 5 in (1, 3)) == held_out]

    return Part(
        factcheck=side(_factcheck(data)),
        fever=side(_fever(data)),
        claims=side(_claims()),
        wice=side(_wice(data)),
        expertqa=side(_expertqa(data)),
        languages=side(_languages()),
    )


def _factcheck(data: Path) -> Iterator[Labelled]:
    for group, answer in enumerate(read_rows(data / "factcheck" / "benchmark.jsonl")):
        for sentence in answer["sentences"].values():
            names = "claims", "claims_factuality_label", "auto_evidence", "stance_claim_autoEvid"
            for claim, truth, passages, stances in zip(*map(sentence.get, names), strict=False):
                for passage, stance in zip(passages, stances, strict=False):
                    label = _FACTCHECK_LABELS.get(stance, "neither")
                    yield Labelled(group, Pair(claim, passage), label, truth if isinstance(truth, bool) else None)


def _fever(data: Path) -> Iterator[Labelled]:
    groups: dict[str, int] = {}
    for row in read_rows(data / "fever-symmetric" / "dev.jsonl"):
        group = groups.setdefault(_FEVER_VARIANT.sub("", row["id"]), len(groups))
        yield Labelled(group, Pair(row["claim"], row["evidence"]), row["label"].lower())


def _wice(data: Path) -> Iterator[Labelled]:
    """The first of each claim's chunks. Each of them holds the sentences that the annotators marked."""
    firsts: dict[str, Any] = {}
    for row in read_rows(data / "wice" / "oracle_dev.jsonl"):
        firsts.setdefault(row["meta"]["id"], row)
    for group, row in enumerate(firsts.values()):
        label = "supports" if row["label"] == "supported" else "neither"
        yield Labelled(group, Pair(row["claim"], "\n".join(row["evidence"])), label)


def _expertqa(data: Path) -> Iterator[Labelled]:
    """Claims with just one passage: a rating of several together says nothing of each."""
    for group, row in enumerate(read_rows(data / "expertqa" / "rand_val.jsonl")):
        for claim in (claim for answer in row["answers"].values() for claim in answer["claims"]):
            texts = [piece.partition("\n\n")[2].strip() for piece in claim["evidence"]]
            passages = [text for text in texts if text]
            label = _EXPERTQA_LABELS.get(claim["support"])
            if label and len(passages) == 1:
                yield Labelled(group, Pair(_CITATION.sub("", claim["claim_string"]), passages[0]), label)


def _languages() -> Iterator[Labelled]:
    for rows in json.loads(LANGUAGES.read_text(encoding="utf-8"))["languages"].values():
        for group, (passage, *claims) in enumerate(rows):
            for claim, label in zip(claims, ("supports", "refutes", "neither"), strict=True):
                yield Labelled(group, Pair(claim, passage), label)


def _claims() -> Iterator[Labelled]:
    """Each pair of claims, and right after it the same pair the other way round."""
    sets = json.loads(CLAIM_PAIRS.read_text(encoding="utf-8"))
    for name, label in _CLAIM_PAIR_LABELS.items():
        for group, (one, other) in enumerate(sets[name]):
            yield Labelled(group, Pair(one, other), label)
            yield Labelled(group, Pair(other, one), label)
