"""One sentence of a passage, set against a claim: how much of it is there, and what speaks against it."""

from evidence_ledger.checks.budget import prices
from evidence_ledger.checks.budget.meter import charge_text
from evidence_ledger.checks.text.language.alignment import (
    has_other_small_word,
    has_sides_swapped,
    has_word_replaced,
    is_near_copy,
)
from evidence_ledger.checks.text.language.claim_terms import ClaimTerms
from evidence_ledger.checks.text.language.coordination import CONJUNCTIONS, mixes_clauses, pairs_up
from evidence_ledger.checks.text.language.figures import rivals, unmet
from evidence_ledger.checks.text.language.foreign import has_unreadable_difference
from evidence_ledger.checks.text.language.languages import ENGLISH
from evidence_ledger.checks.text.language.passages import Match, Passage
from evidence_ledger.checks.text.language.polarity import bearing_clauses, is_negated
from evidence_ledger.checks.text.language.scope import says_less
from evidence_ledger.checks.text.language.set_aside import set_aside
from evidence_ledger.checks.text.language.subjects import has_other_subject, implied_terms
from evidence_ledger.checks.text.language.swaps import (
    has_opposite,
    has_other_name,
    has_roles_reversed,
    is_converse,
    lacks_signed_name,
    replacements,
)
from evidence_ledger.checks.text.language.terms import HEDGE_CUES, NEGATION_CUES, OPPOSITES, TERMS, VAGUE, hedge_places

# What a term is worth when it is in another sentence, and what a vague one costs when it is nowhere.
_ELSEWHERE = 0.8
_VAGUE_COST = 0.2
# In a claim of so few terms, none can be replaced without changing what is said.
_FEW_TERMS = 6
# A passage this brief has little room to say a thing in other words.
_BRIEF_SENTENCES = 2
_TERMS_FOR_EACH_LACKING = 4
_MOST_LACKING = 2
_TERSE_WORDS = 4
_MOST_NEARBY = 3
# A longer claim is a paragraph or a table. Only its words, names and figures are compared.
_MOST_ALIGNED_WORDS = 150


class Comparison:
    """A claim, and the sentence at one place in a page."""

    __slots__ = ("absent", "claim_terms", "missing", "page", "place", "ranked", "sentence", "shared", "words")

    def __init__(
        self,
        claim_terms: ClaimTerms,
        page: Passage,
        ranked: list[Match],
        match: Match,
    ) -> None:
        self.claim_terms = claim_terms
        self.page = page
        self.ranked = ranked
        self.place, self.shared = match
        self.sentence = page.bare[self.place]
        charge_text(prices.COMPARISON, claim_terms.raw + self.sentence)
        self.words = page.words[self.place]
        # Missing from this sentence; absent from all that bear on the claim.
        self.missing = claim_terms.terms - self.shared
        self.absent = self.missing
        if self.missing:
            self.missing -= implied_terms(claim_terms, page, self.place, self.shared)
            stated = [shared for place, shared in ranked if not page.bare[place].endswith("?")]
            self.absent = self.missing.difference(*stated)
        if 0 < len(self.absent) <= len(self.shared) + 1:
            compounds = page.compounds(claim_terms.sequence, self.absent, ranked[:_MOST_NEARBY])
            self.absent = self.absent - compounds
            self.missing = self.missing - compounds

    def score(self) -> float:
        """The share of the claim's terms and quantities that are there.

        An absent name counts twice.
        """
        claim_terms = self.claim_terms
        if len(self.shared) == len(claim_terms.terms):
            return 1.0
        elsewhere = len(claim_terms.terms) - len(self.shared) - len(self.absent)
        found = len(self.shared) + _ELSEWHERE * elsewhere + len(claim_terms.quantities)
        weight = len(claim_terms.terms) + len(claim_terms.quantities)
        if self.absent:
            weight += len(self.absent & claim_terms.name_terms)
        return found / (weight - (1 - _VAGUE_COST) * len(self.absent & VAGUE))

    def is_terse(self) -> bool:
        """Tool output names a thing and gives its value, without the rest of the claim's words."""
        claim_terms = self.claim_terms
        if len(self.words) > _TERSE_WORDS or self.sentence.endswith("."):
            return False
        if claim_terms.required:
            required = claim_terms.required
            return required < self.shared or len(required & self.shared) == len(self.words)
        if not claim_terms.quantities:
            return False
        figures = self.page.figures(self.place).all
        return any(figure.context and figure.context <= claim_terms.terms for figure in figures)

    def is_hedged(self) -> bool:
        if HEDGE_CUES.isdisjoint(self.words):
            return False
        places = hedge_places(self.words)
        # "Reportedly, ..." and "..., sources say" hedge the sentence from outside its clauses.
        if places and (places[0] <= 1 or places[-1] >= len(self.words) - 2):
            return True
        return any(map(hedge_places, bearing_clauses(self.sentence, self.shared)))

    def objection(self, language: str) -> tuple[str | None, bool]:
        """Why the sentence does not support the claim, and whether that makes it the claim's rival."""
        claim_terms = self.claim_terms
        missing = self.missing
        if self.sentence.endswith(("?", "？")) and not claim_terms.raw.endswith(("?", "？")):
            return "only_asked", False
        is_paired = pairs_up(claim_terms, self.sentence) if "respectively" in self.words else None
        if is_paired is False:
            return "other_case", False
        turned = self._is_negated() != claim_terms.negated
        wrong = self._unmet(is_paired=bool(is_paired)) if claim_terms.quantities else []
        if missing and has_opposite(claim_terms, missing, self.words):
            is_rival = not (turned or wrong) and len(missing) == 1 and self._adds_only(OPPOSITES[min(missing)])
            return "opposite_polarity", is_rival and not is_converse(claim_terms, min(missing), self.words)
        reason = self._other_wording() if missing else None
        if reason:
            return reason, False
        is_whole = len(self.shared) == len(claim_terms.terms)
        if wrong:
            is_plain = is_whole and not (turned or claim_terms.negated)
            return "other_quantity", is_plain and self._gives_another(wrong)
        if turned:
            return "opposite_polarity", is_whole and self._adds_only(set())
        if language != ENGLISH and has_unreadable_difference(claim_terms.raw, self.sentence, language):
            return "other_term", False
        return self._other_meaning(is_paired=bool(is_paired)), False

    def _is_negated(self) -> bool:
        if NEGATION_CUES.isdisjoint(self.words):
            return False
        return is_negated(self.sentence, self.shared | self.claim_terms.numerals)

    def _other_wording(self) -> str | None:
        """The objection to the terms that the sentence lacks, if any."""
        claim_terms = self.claim_terms
        if not claim_terms.required.isdisjoint(self.absent):
            return "value_missing"
        if has_other_name(claim_terms, self.missing, self.sentence, self.words):
            return "other_name"
        if self.is_terse():
            return None
        # A page about something need not name it in every passage.
        for name in claim_terms.names:
            if name <= self.absent and not any(term in claim_terms.subject for term in name):
                return "name_missing"
        return "other_term" if self._has_other_terms() else None

    def _has_other_terms(self) -> bool:
        """One term gave way to another, or too much of what the claim says is nowhere in the passage."""
        claim_terms = self.claim_terms
        missing = self.missing - VAGUE
        is_copy = is_near_copy(claim_terms, self.words, self.missing)
        is_brief = len(self.page.words) <= _BRIEF_SENTENCES
        is_one_of_few = len(missing) == 1 and len(claim_terms.terms) <= _FEW_TERMS
        if (is_copy or is_brief or is_one_of_few) and replacements(claim_terms, missing, self.words):
            return True
        if is_copy and has_word_replaced(claim_terms, self.words, self.missing - set(claim_terms.opening_name)):
            return True
        if missing and len(self.shared) == 1 and not claim_terms.quantities:
            return True  # one word here and one there say nothing together
        absent = self.absent - VAGUE
        lacking = absent - claim_terms.subject_terms
        if not lacking:
            return False
        if is_copy or lacking != absent:
            return True
        said = len(claim_terms.terms - claim_terms.subject_terms - VAGUE) + len(claim_terms.quantities)
        if is_brief:
            return len(lacking) * _TERMS_FOR_EACH_LACKING > said
        return len(lacking) > max(_MOST_LACKING, said // _TERMS_FOR_EACH_LACKING)

    def _other_meaning(self, *, is_paired: bool) -> str | None:
        """The objection to a sentence that has the claim's words and figures, if any."""
        claim_terms = self.claim_terms
        if has_roles_reversed(claim_terms, self.words):
            return "roles_reversed"
        if lacks_signed_name(claim_terms, self.sentence):
            return "other_name"
        if has_other_subject(claim_terms, self.sentence, self.words):
            return "other_name"
        if len(claim_terms.words) > _MOST_ALIGNED_WORDS:
            return None
        found = list(filter(self.shared.__contains__, map(TERMS.__getitem__, self.words)))
        if has_sides_swapped(claim_terms, self.words, found):
            return "roles_reversed"
        if has_other_small_word(claim_terms, self.words):
            return "other_term"
        has_joint = ";" in self.sentence or not CONJUNCTIONS.isdisjoint(self.words)
        has_clauses = has_joint or len(found) > len(self.shared)
        if has_clauses and not is_paired and mixes_clauses(claim_terms, self.sentence, self.shared):
            return "other_case"
        reason = set_aside(claim_terms, self.sentence, self.words, self.shared)
        return reason or says_less(claim_terms, self.sentence, self.words, self.shared)

    def _unmet(self, *, is_paired: bool) -> list[int]:
        own = self.page.figures(self.place)
        if not unmet(self.claim_terms, own, [], is_paired=is_paired):
            return []
        places = {self.place - 1, self.place + 1, *[place for place, _ in self.ranked[:_MOST_NEARBY]]}
        nearby = [self.page.figures(place) for place in places if 0 <= place < len(self.page.words)]
        return unmet(self.claim_terms, own, nearby, is_paired=is_paired)

    def _gives_another(self, wrong: list[int]) -> bool:
        """The same words about the same period, with one other figure."""
        claim_terms = self.claim_terms
        figures = self.page.figures(self.place)
        if len(wrong) > 1 or wrong[0] not in claim_terms.asserted:
            return False
        if len(figures.mentions) != len(claim_terms.quantities):
            return False
        others = rivals(claim_terms, claim_terms.quantities[wrong[0]], figures)
        return any(other.context <= claim_terms.terms for other in others)

    def _adds_only(self, expected: set[str]) -> bool:
        """A further term may narrow the sentence to another case: "does not ship on Sundays"."""
        clause = bearing_clauses(self.sentence, self.shared)[0]
        added = {TERMS[word] for word in clause if word not in NEGATION_CUES}
        added -= {"", *map(TERMS.__getitem__, self.claim_terms.words)}
        if not added <= expected or bool(added) != bool(expected):
            return False
        return self.shared <= set(map(TERMS.__getitem__, clause))
