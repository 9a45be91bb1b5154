"""How often copied passages are joined, and how often independent reports of one event are (C2, C3)."""

import json
import random
from collections.abc import Callable, Iterable
from itertools import combinations
from pathlib import Path

from benchmarks.quality import news
from evidence_ledger.checks.identity.addresses import parse_address
from evidence_ledger.checks.stages.state import MemoryDisk, State
from evidence_ledger.checks.stages.weigh.groups import Groups
from evidence_ledger.checks.text.language.text import Text
from evidence_ledger.checks.text.sources.pieces import make_piece

REPORTS = Path(__file__).parent / "sets" / "reports.json"
SHORTEST_ORIGINAL_WORDS = 40
TELLTALE_RUN_WORDS = 12

Pair = tuple[str, str, str]
"""A claim and two passages."""
Change = Callable[[list[str], list[str], random.Random], list[str]]


def joined(claim: str, one: str, other: str) -> bool:
    groups = Groups()
    pieces = [make_piece(name, [], Text(text), Text(claim)) for name, text in (("a", one), ("b", other))]
    groups.add(State(MemoryDisk()), b"", pieces)
    return groups.count == 1


def excerpt(words: list[str], _: list[str], chance: random.Random) -> list[str]:
    length = max(15, round(len(words) * chance.uniform(0.25, 0.6)))
    start = chance.randint(0, len(words) - length)
    return words[start : start + length]


def edited(share: float) -> Change:
    """Replaces, drops or inserts a word at that share of the places."""

    def change(words: list[str], foreign: list[str], chance: random.Random) -> list[str]:
        edits = ([chance.choice(foreign)], [], None)
        result = []
        for word in words:
            edit = chance.choice(edits) if chance.random() < share else [word]
            result += [word, chance.choice(foreign)] if edit is None else edit
        return result

    return change


CHANGES: dict[str, Change] = {
    "verbatim": lambda words, *_: words,
    "excerpt": excerpt,
    "10% of words edited": edited(0.1),
    "20% of words edited": edited(0.2),
    "excerpt with 10% edited": lambda words, *rest: edited(0.1)(excerpt(words, *rest), *rest),
    "half inside other text": lambda words, foreign, _: foreign[:20] + words[: len(words) // 2] + foreign[20:40],
}


def _print_share(name: str, pairs: Iterable[Pair]) -> None:
    results = [joined(*pair) for pair in pairs]
    print(f"  {name}: {sum(results)} of {len(results)} joined ({sum(results) / len(results):.1%})")


def _made_copies(originals: list[tuple[str, str]], change: Change) -> Iterable[Pair]:
    chance = random.Random(0)
    for claim, passage in originals:
        foreign = chance.choice(originals)[1].split()
        yield claim, passage, " ".join(change(passage.split(), foreign, chance))


def _from_different_domains(claims: list[dict]) -> Iterable[Pair]:
    for claim in claims:
        for one, other in combinations(claim["evidence"], 2):
            first, second = parse_address(one.get("url") or ""), parse_address(other.get("url") or "")
            if first and second and first.domain != second.domain:
                yield claim["text"], one["passage"], other["passage"]


def _share_a_run(pair: Pair) -> bool:
    one, other = (Text(passage).words for passage in pair[1:])
    runs = (one[at : at + TELLTALE_RUN_WORDS] for at in range(len(one) - TELLTALE_RUN_WORDS + 1))
    text = " ".join(other)
    return any(" ".join(run) in text for run in runs)


def report(data: Path) -> None:
    with (data / "factcheck" / "attempts.jsonl").open(encoding="utf-8") as lines:
        claims = [claim for line in lines for claim in json.loads(line)["claims"]]
    passages = [(claim["text"], evidence["passage"]) for claim in claims for evidence in claim["evidence"]]
    originals = [pair for pair in passages if len(pair[1].split()) >= SHORTEST_ORIGINAL_WORDS]
    events = json.loads(REPORTS.read_text(encoding="utf-8"))
    print("Copies")
    for name, change in CHANGES.items():
        _print_share(f"Factcheck passages, {name}", _made_copies(originals, change))
    _print_share("model-labelled light edits", ((e["claim"], e["reports"][0], e["edited"]) for e in events))
    print("Independent reports")
    _print_share("model-labelled", ((e["claim"], *two) for e in events for two in combinations(e["reports"], 2)))
    real = list(_from_different_domains(claims))
    _print_share("Factcheck passages for one claim from different domains, real copies included", real)
    _print_share(f"those that share no run of {TELLTALE_RUN_WORDS} words", (p for p in real if not _share_a_run(p)))
    for half in news.HALVES:
        print(f"Long texts, {half} half")
        for name, pairs in news.pairs(data, half).items():
            _print_share(name, pairs)
