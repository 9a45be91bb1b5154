"""One sentence of a passage, set against a claim: how much of it is there, and what speaks against it."""

import re
from itertools import pairwise

from evidence_ledger.checks.identity.values import BOOLEANS
from evidence_ledger.checks.identity.words import split_words
from evidence_ledger.checks.text.language.claim_terms import ClaimTerms
from evidence_ledger.checks.text.language.figures import rivals, unmet
from evidence_ledger.checks.text.language.passages import Match, Passage
from evidence_ledger.checks.text.language.polarity import bearing_clauses, is_negated
from evidence_ledger.checks.text.language.scope import says_less
from evidence_ledger.checks.text.language.swaps import (
    has_opposite,
    has_other_name,
    has_roles_reversed,
    lacks_signed_name,
    replacements,
)
from evidence_ledger.checks.text.language.terms import HEDGE_CUES, NEGATION_CUES, STAND_INS, TERMS, VAGUE, hedge_places

# What a term is worth when it is in another sentence, and what a vague one costs when it is nowhere.
_ELSEWHERE = 0.8
_VAGUE_COST = 0.2
# In a claim of so few terms, none can be replaced without changing what is said.
_FEW_TERMS = 6
_TERSE_WORDS = 4
_FIELD = re.compile(r"[^:]{1,40}: *+\S{1,40}+(?: \S{1,20}+){0,2}(?:$|[,;])")
_MOST_NEARBY = 3


class Comparison:
    __slots__ = ("absent", "claim_terms", "missing", "page", "place", "ranked", "sentence", "shared", "words")

    def __init__(self, claim_terms: ClaimTerms, page: Passage, ranked: list[Match], match: Match) -> None:
        self.claim_terms, self.page, self.ranked = claim_terms, page, ranked
        self.place, self.shared = match
        self.sentence, self.words = page.bare[self.place], page.words[self.place]
        # Missing from this sentence; absent from all that bear on the claim.
        self.missing = self.absent = claim_terms.terms - self.shared
        if self.missing:
            self.absent = self.missing.difference(*[shared for _, shared in ranked])
        if 0 < len(self.absent) <= len(self.shared) + 1:
            self.absent = self.absent - page.compounds(claim_terms.sequence, self.absent, ranked[:_MOST_NEARBY])

    def score(self) -> float:
        """The share of the claim's terms and quantities that are there. An absent name counts twice."""
        if not self.missing:
            return 1.0
        claim_terms, absent = self.claim_terms, self.absent
        found = len(self.shared) + _ELSEWHERE * (len(self.missing) - len(absent)) + len(claim_terms.quantities)
        weight = (
            len(claim_terms.terms)
            + len(claim_terms.quantities)
            + (len(absent & claim_terms.name_terms) if absent else 0)
        )
        return found / (weight - (1 - _VAGUE_COST) * len(absent & VAGUE))

    def is_terse(self) -> bool:
        """Tool output names a field and gives its value, without the rest of the claim's words."""
        claim_terms = self.claim_terms
        is_record = self._is_record()
        if not is_record and len(self.words) > _TERSE_WORDS:
            return False
        if claim_terms.required:
            return claim_terms.required < self.shared or len(claim_terms.required & self.shared) == len(self.words)
        if not claim_terms.quantities:
            return is_record and (self._field_truth() is not None or self._is_status())
        figures = self.page.figures(self.place).all
        return any(figure.context and figure.context <= claim_terms.terms for figure in figures)

    def _is_record(self) -> bool:
        sentence = self.sentence
        return '":' in sentence or "=" in sentence or (":" in sentence and bool(_FIELD.match(sentence)))

    def _is_status(self) -> bool:
        """Whether this is like `status: healthy`, for a claim that ends in "healthy"."""
        said = set(map(TERMS.__getitem__, self.words)) - STAND_INS - {""}
        return said <= self.shared and not said.isdisjoint(self.claim_terms.sequence[-1:])

    def _field_truth(self) -> str | None:
        """What a field that the claim names is set to, when the claim's given value is true or false."""
        if self.claim_terms.truth and self._is_record():
            for name, setting in pairwise(self.words):
                if setting in BOOLEANS and TERMS[name] in self.shared:
                    return BOOLEANS[setting]
        return None

    def is_hedged(self) -> bool:
        if HEDGE_CUES.isdisjoint(self.words) or not (places := hedge_places(self.words)):
            return False
        # "Reportedly, ..." and "..., sources say" hedge the sentence from outside its clauses.
        if places[0] <= 1 or places[-1] >= len(self.words) - 2:
            return True
        return any(map(hedge_places, bearing_clauses(self.sentence, self.shared)))

    def objection(self) -> tuple[str | None, bool]:
        """Why the sentence does not support the claim, and whether that makes it the claim's rival."""
        claim_terms, missing = self.claim_terms, self.missing
        if self.sentence.endswith(("?", "？")) and not claim_terms.raw.endswith(("?", "？")):
            return "only_asked", False
        setting = self._field_truth()
        turned = setting != claim_terms.truth if setting else self._is_negated() != claim_terms.negated
        wrong = self._unmet() if claim_terms.quantities else []
        if missing and has_opposite(claim_terms, missing, self.words):
            return "opposite_polarity", not (turned or wrong) and len(missing) == 1 and self._adds_at_most(1)
        if missing and (reason := self._other_wording()):
            return reason, False
        if wrong:
            return "other_quantity", not (turned or claim_terms.negated or missing) and self._gives_another(wrong)
        if turned:
            return "opposite_polarity", not missing and self._adds_at_most(0)
        if has_roles_reversed(claim_terms, self.words):
            return "roles_reversed", False
        if lacks_signed_name(claim_terms, self.sentence):
            return "other_name", False
        return says_less(claim_terms, self.sentence, self.words, self.shared), False

    def _is_negated(self) -> bool:
        return not NEGATION_CUES.isdisjoint(self.words) and is_negated(
            self.sentence, self.shared | self.claim_terms.numerals
        )

    def _other_wording(self) -> str | None:
        claim_terms, absent = self.claim_terms, self.absent
        if not claim_terms.required.isdisjoint(absent):
            return "value_missing"
        if has_other_name(claim_terms, self.missing, self.sentence, self.words):
            return "other_name"
        if self.is_terse():
            return None
        # A page about something need not name it in every passage.
        if any(name <= absent and not any(term in claim_terms.subject for term in name) for name in claim_terms.names):
            return "name_missing"
        return "other_term" if len(claim_terms.terms) <= _FEW_TERMS and self._has_other_terms() else None

    def _has_other_terms(self) -> bool:
        """One term gave way to another, or the names are there without most of what is said of them."""
        if len(self.missing) == 1:
            return bool(replacements(self.claim_terms, self.missing, self.words))
        said = self.claim_terms.terms - self.claim_terms.name_terms - VAGUE
        lacking = len(said & self.absent)
        return lacking >= 2 and 2 * lacking > len(said) and not self.claim_terms.quantities

    def _unmet(self) -> list[int]:
        own = self.page.figures(self.place)
        if not unmet(self.claim_terms, own, []):
            return []
        places = {self.place - 1, self.place + 1, *[place for place, _ in self.ranked[:_MOST_NEARBY]]}
        nearby = [self.page.figures(place) for place in places if 0 <= place < len(self.page.words)]
        return unmet(self.claim_terms, own, nearby)

    def _gives_another(self, wrong: list[int]) -> bool:
        """The same words about the same period, with one other figure."""
        claim_terms, figures = self.claim_terms, self.page.figures(self.place)
        if (
            len(wrong) > 1
            or wrong[0] not in claim_terms.asserted
            or len(figures.mentions) != len(claim_terms.quantities)
        ):
            return False
        return any(
            other.context <= claim_terms.terms
            for other in rivals(claim_terms, claim_terms.quantities[wrong[0]], figures)
        )

    def _adds_at_most(self, allowed: int) -> bool:
        """A further term may narrow the sentence to another case: "does not ship on Sundays"."""
        clause = bearing_clauses(self.sentence, self.shared)[0]
        added = {TERMS[word] for word in clause if word not in NEGATION_CUES}
        added -= {"", *map(TERMS.__getitem__, split_words(self.claim_terms.raw))}
        return len(added) <= allowed and self.shared <= set(map(TERMS.__getitem__, clause))
