"""Pairs of long texts, for `copies`: real articles and pages, some with a remark or a paragraph planted in them.

The data has next to no two reports of one event. So a remark that two reports print is made by moving a real one, with
its attribution, from one real article into another.
"""

import random
import re
import zlib
from collections.abc import Iterator
from itertools import combinations
from pathlib import Path

from benchmarks.quality import read_rows
from evidence_ledger.checks.identity.addresses import parse_address
from evidence_ledger.checks.text.language.sentences import split_sentences

HALVES = ("development", "held-out")
Pair = tuple[str, str, str]
"""A claim and two passages."""

_OTHERS_FOR_AN_ARTICLE = 6
_EVIDENCE = re.compile(r"\[\d+\] (\S+)\s+(.+)", re.DOTALL)
_REMARK = re.compile(r'(?<!\S)["“]([A-Z][^"“”]{80,600}?)[,.]["”]( [^"“”.]{0,60}(?:said|told|wrote)[^"“”.]{0,60})?')


def pairs(data: Path, half: str) -> dict[str, list[Pair]]:
    articles = _articles(data, half)
    return {
        "independent: pages on one question from two domains, real copies included": list(_pages(data, half)),
        "independent: two articles, one remark in both": list(_with_remarks(articles, 1)),
        "independent: two articles, up to three remarks in both": list(_with_remarks(articles, 3)),
        "copies: three sentences of one article inside another": list(_with_sentences(articles, 3)),
        "copies: five sentences of one article inside another": list(_with_sentences(articles, 5)),
        "copies: the first third of an article": [(_lead(each), each, each[: len(each) // 3]) for each in articles],
    }


def _is_in(half: str, name: str) -> bool:
    return HALVES[zlib.crc32(name.encode()) % 2] == half


def _articles(data: Path, half: str) -> list[str]:
    attempts = read_rows(data / "ragtruth" / "attempts.jsonl")
    sources = [each for row in attempts if row["run_id"].startswith("summary") for each in row.get("sources", [])]
    return list(dict.fromkeys(source["content"] for source in sources if _is_in(half, source["url"])))


def _lead(article: str) -> str:
    return " ".join(article.split()[:12])


def _pages(data: Path, half: str) -> Iterator[Pair]:
    """All that ExpertQA quotes from one domain for one question counts as one page."""
    for row in read_rows(data / "expertqa" / "rand_val.jsonl"):
        if not _is_in(half, row["question"]):
            continue
        by_domain: dict[str, dict[str, None]] = {}
        for answer in row["answers"].values():
            for evidence in (each for claim in answer["claims"] for each in claim["evidence"]):
                match = _EVIDENCE.fullmatch(evidence)
                address = parse_address(match[1]) if match else None
                if match and address:
                    by_domain.setdefault(address.domain, {})[match[2]] = None
        for one, other in combinations(by_domain.values(), 2):
            yield row["question"], "\n".join(one), "\n".join(other)


def _with_others(articles: list[str], chance: random.Random) -> Iterator[tuple[str, str]]:
    for article in articles:
        for other in chance.sample([each for each in articles if each != article], _OTHERS_FOR_AN_ARTICLE):
            yield article, other


def _planted(article: str, texts: list[str], chance: random.Random) -> str:
    sentences = split_sentences(article)
    for text in texts:
        sentences.insert(chance.randint(1, len(sentences)), text)
    return " ".join(sentences)


def _with_remarks(articles: list[str], most: int) -> Iterator[Pair]:
    chance = random.Random(0)
    for article, other in _with_others(articles, chance):
        remarks = _REMARK.findall(article)
        if remarks:
            chosen = chance.sample(remarks, min(most, len(remarks)))
            yield _lead(article), article, _planted(other, [_printed(*each, chance) for each in chosen], chance)


def _printed(words: str, attribution: str, chance: random.Random) -> str:
    """In one of the styles of different papers."""
    styles = [
        f'"{words},"{attribution or " she said"}.',
        f"“{words},” a spokesman told reporters.",
        f"He said: '{words}.'",
        f"A spokesman said that {words[0].lower()}{words[1:]}.",
    ]
    return chance.choice(styles)


def _with_sentences(articles: list[str], count: int) -> Iterator[Pair]:
    chance = random.Random(0)
    for article, other in _with_others(articles, chance):
        sentences = split_sentences(article)
        start = chance.randint(0, max(0, len(sentences) - count))
        copied = " ".join(sentences[start : start + count])
        yield _lead(sentences[start]), article, _planted(other, [copied], chance)
