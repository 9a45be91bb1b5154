"""`supports` and `refutes` against the labels of four data sets, and what a judgement costs."""

from collections.abc import Callable, Iterator
from pathlib import Path
from time import process_time
from timeit import repeat
from typing import NamedTuple

from benchmarks.quality import read_rows
from benchmarks.quality.labelled import Labelled, read_part
from evidence_ledger.checks.text.language.prose import read_prose
from evidence_ledger.checks.text.language.statements import read_statement
from evidence_ledger.checks.text.language.support import assess_support
from evidence_ledger.checks.text.language.text import Text


class Example(NamedTuple):
    """A claim, its passages, and what the annotators made of them."""

    claim: str
    passages: list[str]  # the best of them counts
    label: str  # "supports", "refutes" or "neither"


def _examples(rows: list[Labelled]) -> list[Example]:
    return [Example(row.pair.claim, [row.pair.passage], row.label) for row in rows]


def wice(data: Path) -> Iterator[Example]:
    examples: dict[str, Example] = {}
    for row in read_rows(data / "wice" / "oracle_dev.jsonl"):
        label = "supports" if row["label"] == "supported" else "neither"
        example = examples.setdefault(row["meta"]["id"], Example(row["claim"], [], label))
        example.passages.append("\n".join(row["evidence"]))
    yield from examples.values()


def expertqa(data: Path) -> Iterator[Example]:
    for row in read_rows(data / "expertqa" / "rand_val.jsonl"):
        for claim in (claim for answer in row["answers"].values() for claim in answer["claims"]):
            passages = [text for piece in claim["evidence"] if (text := piece.partition("\n\n")[2].strip())]
            if passages and claim["support"] in ("Complete", "Partial", "Incomplete", "Missing"):
                cited = read_prose(claim["claim_string"], ()).cited
                text = " ".join(sentence.text for sentence in cited) or claim["claim_string"]
                yield Example(text, passages, "supports" if claim["support"] == "Complete" else "neither")


def stance_of(example: Example) -> str:
    statement = read_statement(example.claim, None, None, None)
    stances = {assess_support(statement, Text(passage)).stance for passage in example.passages}
    return next(stance for stance in ("supports", "refutes", "unconfirmed") if stance in stances)


def _share(part: int, whole: int) -> float:
    return part / whole if whole else 0.0


def _print_agreement(name: str, examples: list[Example]) -> None:
    said = list(map(stance_of, examples))
    labels = [example.label for example in examples]
    pairs = list(zip(said, labels, strict=True))
    right = pairs.count(("supports", "supports"))
    claimed = said.count("supports")
    true = labels.count("supports")
    refuting = labels.count("refutes")
    upheld = pairs.count(("supports", "refutes"))
    wrongly_refuted = said.count("refutes") - pairs.count(("refutes", "refutes"))
    print(
        f"{name}: {len(pairs)} examples, {true} labelled as support\n"
        f"  supports: precision {_share(right, claimed):.3f}, recall {_share(right, true):.3f}, "
        f"F1 {_share(2 * right, claimed + true):.3f}\n"
        f"  refuting passages called support: {upheld} of {refuting} ({_share(upheld, refuting):.1%})\n"
        f"  refutes where not so labelled: {wrongly_refuted} of {len(pairs) - refuting}"
    )


def _microseconds(work: Callable[[], object], count: int) -> float:
    return min(repeat(work, timer=process_time, number=1, repeat=5)) / count * 1e6


def _print_cost(name: str, pairs: list[tuple[str, str]]) -> None:
    """There are more distinct claims than are remembered, so each is read anew. Word caches are warm."""
    claims = list(dict.fromkeys(claim for claim, _ in pairs))
    reading = _microseconds(lambda: [read_statement(claim, None, None, None) for claim in claims], len(claims))
    cases = [(read_statement(claim, None, None, None), passage) for claim, passage in pairs]
    judging = _microseconds(lambda: [assess_support(claim, Text(passage)) for claim, passage in cases], len(cases))
    print(f"{name}: {reading:.0f} µs to read a claim, {judging:.0f} µs to judge a passage")


def _made_up(sentence: str) -> list[tuple[str, str]]:
    """Claims of eight words, each with a passage of about 60 that holds `sentence`."""
    filler = "Local officials welcomed the news after a long winter of talks about roads and housing."
    pairs = []
    for number in range(2000):
        name = f"Acme{number % 500}"
        count = 100 + number
        passage = " ".join([filler, sentence.format(name=name, count=count), filler, filler])
        pairs.append((f"{name} has {count} employees in its Oslo office.", passage))
    return pairs


def report(data: Path) -> None:
    held_out = read_part(data, held_out=True)
    tuned_on = read_part(data, held_out=False)
    examples = _examples(held_out.factcheck)
    _print_agreement("Factcheck-Bench, held out", examples)
    _print_agreement("FEVER Symmetric, held out", _examples(held_out.fever))
    _print_agreement("WiCE", list(wice(data)))
    _print_agreement("ExpertQA", list(expertqa(data)))
    _print_agreement("Factcheck-Bench, tuned on", _examples(tuned_on.factcheck))
    _print_agreement("FEVER Symmetric, tuned on", _examples(tuned_on.fever))
    _print_cost("Restated", _made_up("{name} has {count} employees in its Oslo office, the company said."))
    _print_cost("Reworded", _made_up("The Oslo office of {name} now has {count} employees, the company said."))
    _print_cost("Unrelated", _made_up("Rain is forecast along the whole coast for the weekend."))
    _print_cost("Factcheck-Bench", [(example.claim, example.passages[0]) for example in examples])
