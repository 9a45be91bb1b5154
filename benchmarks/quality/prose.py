"""Whether ExpertQA's answers, as written, yield each of their cited sentences with the right sources."""

import re
from collections.abc import Iterator
from pathlib import Path

from benchmarks.quality import read_rows
from evidence_ledger.checks.text.language.prose import Cited, read_prose
from evidence_ledger.checks.text.language.text import Text

_MARK = re.compile(r"\[(\d+)\]")
_SAME_SENTENCE = 0.8


def _is_same_sentence(expected: str, found: Cited) -> bool:
    ours, theirs = set(Text(found.text).words), set(Text(_MARK.sub(" ", expected)).words)
    return len(ours & theirs) >= _SAME_SENTENCE * len(ours | theirs)


def outcomes(data: Path) -> Iterator[tuple[str, bool, bool]]:
    """Each sentence that the data set shows to cite, whether it was found, and whether with just its sources."""
    for row in read_rows(data / "expertqa" / "rand_val.jsonl"):
        for answer in row["answers"].values():
            labels = [match[1] for source in answer["attribution"] if (match := _MARK.match(source))]
            cited = read_prose(answer["answer_string"], labels).cited
            for sentence in (claim["claim_string"] for claim in answer["claims"]):
                if marks := set(_MARK.findall(sentence)):
                    same = [found for found in cited if _is_same_sentence(sentence, found)]
                    yield sentence, bool(same), any(set(found.labels) == marks for found in same)


def report(data: Path) -> None:
    _, found, tied = zip(*outcomes(data), strict=True)
    print(
        f"ExpertQA: {len(found)} cited sentences, {sum(found)} found ({sum(found) / len(found):.1%}), "
        f"{sum(tied)} with exactly their sources ({sum(tied) / len(found):.1%})"
    )
