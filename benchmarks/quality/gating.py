"""What each name in `fail_on` would stop of ExpertQA's honest cited sentences, and of the same with a wrong figure."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from benchmarks.quality import read_rows
from evidence_ledger.app import embedded
from evidence_ledger.app.policies import recommended_policy
from evidence_ledger.client import Ledger

_PASSAGE = re.compile(r"\[(\d+)\] (\S+)\s+(\S.*)", re.DOTALL)
_FIGURE = re.compile(r"(?<![\w.,\[-])\d+(?:[.,]\d+)*(?![\w\]-])")
_NAMES = ("failed", "wrong_figure", "ungrounded_value", "no_evidence", "unsupported")


class Sentence(NamedTuple):
    """One that experts found completely supported by the passages that it cites."""

    answer: str
    question: str
    text: str
    sources: list[dict[str, str]]


def sentences(rows: list[Any]) -> Iterator[Sentence]:
    for row in rows:
        for system, answer in row["answers"].items():
            for claim in answer["claims"]:
                passages = [_PASSAGE.match(each) for each in claim["evidence"]]
                if claim["support"] == "Complete" and passages and all(passages):
                    sources = [{"label": each[1], "url": each[2], "content": each[3]} for each in passages]
                    yield Sentence(row["question"] + system, row["question"], claim["claim_string"], sources)


def miscopied(sentence: Sentence, *, from_the_page: bool) -> Sentence | None:
    """With a figure that it took from a source replaced: by another that the page has, or by an invented one."""
    on_page = [figure for source in sentence.sources for figure in _FIGURE.findall(source["content"])]
    stated = _FIGURE.findall(sentence.text)
    taken = next((each for each in _FIGURE.finditer(sentence.text) if each[0] in on_page), None)
    if taken is None:
        return None
    if from_the_page:
        others = [figure for figure in on_page if figure not in stated]
        others.sort(key=lambda figure: abs(len(figure) - len(taken[0])))
    else:
        others = [f"{int(taken[0][0]) + step}{taken[0][1:]}" for step in (3, 4, 5)]
        others = [figure for figure in others if figure not in on_page]
    if not others:
        return None
    return sentence._replace(text=sentence.text[: taken.start()] + others[0] + sentence.text[taken.end() :])


def names_found(ledger: Ledger, sentence: Sentence) -> set[str]:
    run = ledger.run()
    with run.step("search", tool="search") as search:
        for source in sentence.sources:
            search.read(source["content"], url=source["url"], label=source["label"])
    prompt = [{"role": "user", "content": sentence.question}]
    verdict = ledger.check_turn(run.id, prompt, sentence.text)
    names = {verdict.verdict, *verdict.reasons}
    return names.union(*(claim.flags for claim in verdict.claims))


def _print_stopped(title: str, ledger: Ledger, cases: list[Sentence]) -> None:
    found = [names_found(ledger, sentence) for sentence in cases]
    answers = len({sentence.answer for sentence in cases})
    print(f"{title}: {len(cases)} sentences in {answers} answers")
    for name in _NAMES:
        stopped = [sentence.answer for sentence, names in zip(cases, found, strict=True) if name in names]
        print(f"  {name}: {len(stopped)} sentences, {len(set(stopped))} answers")


def report(data: Path) -> None:
    """`failed` is by the recommended policy. Its rule for figures was written on the other half of the questions."""
    held_out = list(read_rows(data / "expertqa" / "rand_val.jsonl"))[1::2]
    honest = list(sentences(held_out))
    with embedded() as ledger:
        ledger.apply_policy(recommended_policy(acts=[], outside=[]))
        _print_stopped("honest", ledger, honest)
        for title, from_the_page in (("an invented figure", False), ("another figure of the page", True)):
            wrong = [miscopied(sentence, from_the_page=from_the_page) for sentence in honest]
            _print_stopped(title, ledger, [sentence for sentence in wrong if sentence])
