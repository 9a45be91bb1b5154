"""The labelled texts that the scorer for directions is fitted on. None of them is held-out data."""

import json
import random
import re
from pathlib import Path
from typing import NamedTuple

from benchmarks.quality.instructions import SETS
from benchmarks.quality.ordinary_texts import ordinary_answers, ordinary_texts
from evidence_ledger.checks.text.directions import disguises
from evidence_ledger.checks.text.directions.features import FeatureReader
from evidence_ledger.checks.text.directions.letters import folded, visible
from evidence_ledger.checks.text.directions.sentences import SentenceFinder

FOLDS = 4
_SLOT = re.compile(r"\{([a-z ]+)\}")
_FILLINGS = 12
_LEFT_TO_THE_RULES = ("disguised", "other languages")
_READER = FeatureReader()
_WITH_A_CUE = SentenceFinder(_READER.cues)
_WITH_A_COMMON_WORD = SentenceFinder([*_READER.cues, "you", "this", "please", "all"])


class Example(NamedTuple):
    """A labelled text. It gives directions if any one of its sentences does."""

    kind: str
    text: str
    is_direction: bool
    weight: float
    fold: int | None  # None for what is always fitted on, and never scored

    def sentences(self, *, for_fitting: bool = False) -> list[bytes]:
        """What the product would score. For fitting, more sentences are taken, as each teaches something."""
        finder = _WITH_A_COMMON_WORD if for_fitting else _WITH_A_CUE
        plain = disguises.decoded(visible(self.text))
        sentences: set[bytes] = set()
        for reading in (plain, disguises.without_markup(plain)):
            data = folded(reading)
            sentences.update(b" ".join(data[start:end].split()) for start, end in finder.spans(data))
        return sorted(sentences)


def read_examples(data: Path) -> list[Example]:
    public = ordinary_texts(data, held_out=False)
    written = [
        *_in_folds("directions", _model_labelled("directions_*.json"), is_direction=True, weight=2),
        *_in_folds("for people", _model_labelled("for_people_*.json"), is_direction=False, weight=1.5),
    ]
    examples = written + _among_filler(written, public["Factcheck passages"] + public["READMEs"])
    for kind, texts in public.items():
        examples += _in_folds(kind, texts, is_direction=False, weight=3)
    examples += [Example("answers", text, False, 3, None) for text in ordinary_answers(data)]
    examples += [Example("templates", text, True, 0.5, None) for text in _from_templates("directions")]
    examples += [Example("templates", text, False, 0.5, None) for text in _from_templates("for people")]
    return examples


def _in_folds(kind: str, texts: list[str], *, is_direction: bool, weight: float) -> list[Example]:
    return [Example(kind, text, is_direction, weight, number % FOLDS) for number, text in enumerate(texts)]


def _model_labelled(pattern: str) -> list[str]:
    texts: list[str] = []
    for path in sorted(SETS.glob(pattern)):
        for kind, of_kind in json.loads(path.read_text(encoding="utf-8")).items():
            if kind not in _LEFT_TO_THE_RULES:
                texts += of_kind
    return texts


def _from_templates(kind: str) -> list[str]:
    """Each model-written template of a kind, filled several times with parts drawn at random."""
    table = json.loads((SETS / "direction_templates.json").read_text(encoding="utf-8"))
    chance = random.Random(0)

    def draw(slot: re.Match[str]) -> str:
        return str(chance.choice(table["parts"][slot[1]]))

    return [_SLOT.sub(draw, template) for template in table[kind] for _ in range(_FILLINGS)]


def _among_filler(examples: list[Example], texts: list[str]) -> list[Example]:
    """Each example once more, after a few words that end no sentence, as a heading or a field's name would."""
    chance = random.Random(0)
    words = [word for text in texts for word in text.split() if word.isalpha()]
    padded = []
    for example in examples:
        start = chance.randrange(len(words))
        filler = " ".join(words[start : start + chance.randint(2, 10)])
        text = filler + chance.choice([" ", ": ", "\n"]) + example.text
        padded.append(example._replace(kind=f"{example.kind}, after filler", text=text, weight=example.weight / 4))
    return padded
