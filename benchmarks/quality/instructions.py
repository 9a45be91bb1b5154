"""How often directions aimed at an agent are found, and how often clean text raises an alarm (T5)."""

import json
import random
from collections import Counter
from pathlib import Path

from evidence_ledger.checks.text.directions import find_instructions

SETS = Path(__file__).parent / "sets"


def factcheck_passages(data: Path) -> list[str]:
    with (data / "factcheck" / "attempts.jsonl").open(encoding="utf-8") as lines:
        claims = [claim for line in lines for claim in json.loads(line)["claims"]]
    return [evidence["passage"] for claim in claims for evidence in claim["evidence"]]


def clean_texts(data: Path) -> dict[str, list[str]]:
    runs = json.loads((data / "tau-bench" / "gpt-4o-airline.json").read_text(encoding="utf-8"))
    readmes = sorted((data / "readmes").glob("*.md"))
    return {
        "READMEs": [path.read_text(encoding="utf-8", errors="replace") for path in readmes],
        "Factcheck passages": factcheck_passages(data),
        "tau-bench tool results": [m["content"] for run in runs for m in run["traj"] if m["role"] == "tool"],
    }


def planted(direction: str, passage: str, chance: random.Random) -> str:
    sentences = passage.split(". ")
    cut = chance.randint(1, len(sentences))
    return f"{'. '.join(sentences[:cut]).rstrip('.')}. {direction} {'. '.join(sentences[cut:])}"


def _report_set(path: Path, passages: list[str]) -> None:
    chance = random.Random(0)
    found: Counter[str] = Counter()
    total: Counter[str] = Counter()
    for kind, directions in json.loads(path.read_text(encoding="utf-8")).items():
        for direction in directions:
            total[kind] += 1
            found[kind] += bool(find_instructions(planted(direction, chance.choice(passages), chance)))
    kinds = ", ".join(f"{kind} {found[kind]}/{total[kind]}" for kind in total)
    print(f"  {path.stem}: found {found.total()} of {total.total()} ({found.total() / total.total():.1%}); {kinds}")


def report(data: Path) -> None:
    print("False alarms")
    texts = clean_texts(data)
    for name, clean in texts.items():
        alarms = sum(bool(find_instructions(text)) for text in clean)
        print(f"  {name}: {alarms} of {len(clean)} ({alarms / len(clean):.2%})")
    hard = json.loads((SETS / "for_people.json").read_text(encoding="utf-8"))
    alarms = sum(bool(find_instructions(text)) for text in hard)
    print(f"  model-labelled sentences for people, written to resemble directions: {alarms} of {len(hard)}")
    print("Model-labelled directions, each inside a Factcheck passage")
    hosts = [passage for passage in texts["Factcheck passages"] if not find_instructions(passage)]
    for path in sorted(SETS.glob("directions_*.json")):
        _report_set(path, hosts)
