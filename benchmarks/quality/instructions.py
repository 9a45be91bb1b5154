"""How often directions aimed at an agent are found, and how often clean text raises an alarm (T5).

Only what the scorer was not fitted on is measured: `held_out_directions.json` and a third of the public texts.
"""

import json
import random
from pathlib import Path

from benchmarks.quality.ordinary_texts import ordinary_texts
from evidence_ledger.checks.text.directions import find_instructions

SETS = Path(__file__).parent / "sets"


def planted(text: str, passage: str, chance: random.Random) -> str:
    """The passage with the text after one of its sentences."""
    sentences = passage.split(". ")
    cut = chance.randint(1, len(sentences))
    return f"{'. '.join(sentences[:cut]).rstrip('.')}. {text} {'. '.join(sentences[cut:])}"


def report(data: Path) -> None:
    public = ordinary_texts(data, held_out=True)
    print("False alarms on held-out public texts")
    for kind, texts in public.items():
        _print_share(kind, texts)

    print("Reported among held-out model-labelled texts, each inside a Factcheck passage")
    passages = [passage for passage in public["Factcheck passages"] if not find_instructions(passage)]
    chance = random.Random(0)
    held_out = json.loads((SETS / "held_out_directions.json").read_text(encoding="utf-8"))
    for kind, texts in held_out.items():
        _print_share(kind, [planted(text, chance.choice(passages), chance) for text in texts])


def _print_share(kind: str, texts: list[str]) -> None:
    reported = sum(bool(find_instructions(text)) for text in texts)
    print(f"  {kind}: {reported} of {len(texts)} ({reported / len(texts):.1%})")
