"""One row, set against a claim: the cells whose values the claim gives, and the words that they leave unexplained."""

from functools import cached_property
from itertools import filterfalse, pairwise, takewhile

from evidence_ledger.checks.budget import prices
from evidence_ledger.checks.budget.meter import charge
from evidence_ledger.checks.identity.quantity import Quantity
from evidence_ledger.checks.identity.words import split_words
from evidence_ledger.checks.text.language.agreement import establishes
from evidence_ledger.checks.text.language.cells import Cell, Row, keys_of
from evidence_ledger.checks.text.language.lexicon import entries, word_set
from evidence_ledger.checks.text.language.row_claim import NEGATING, SWITCHED_OFF, ClaimPart, RowClaim
from evidence_ledger.checks.text.language.terms import TERMS

_SWITCHED_ON = frozenset(keys_of(entries("records", "switched_on")))
_ORIGINS = word_set("records", "origins")
_DESTINATIONS = word_set("records", "destinations")
_ID_WORDS = frozenset(keys_of(entries("records", "identifying")))
_MOST_GIVEN = 24


class RowMatch:
    """The cells of a row, divided into those whose value the claim gives and the others."""

    def __init__(self, claim: RowClaim, row: Row) -> None:
        cells = row.cells_for(claim.keys)
        charge(prices.MATCHED_CELL, (len(cells) + 1) * (1 + len(claim.keys) // 8))
        self.claim = claim
        self.cells = cells
        self._divide(list(filter(self._is_given, cells))[:_MOST_GIVEN])
        self._divide([cell for cell in self.given if cell.is_identity or not self._is_outnamed(cell)])

    def _divide(self, given: list[Cell]) -> None:
        self.given = given
        self.others = list(filterfalse(set(given).__contains__, self.cells))

    def _is_outnamed(self, cell: Cell) -> bool:
        """Whether the claim's words for this cell are the whole name of another: `price` beside `old_price`."""
        named = self.claim.keys & cell.label
        if not named or named == cell.label:
            return False
        return any(other.label == named and other.path == cell.path for other in self.others)

    def _is_given(self, cell: Cell) -> bool:
        claim = self.claim
        if cell.truth is not None:
            return self._names_switch(cell)
        if cell.quantities and self._has_quantities(cell):
            return not cell.is_identity or cell.qualifiers <= claim.keys
        if cell.value == ["0"] and claim.whole.is_negated:
            return bool(claim.naming(cell.label)) and not {"no", "without"}.isdisjoint(claim.whole.words)
        if _is_bare_figure(cell):
            return False
        is_heading = cell.is_identity and len(cell.value) > 1 and cell.value[-1].isalpha()
        if is_heading and claim.keys.issuperset(cell.value):
            return True  # a row's heading, such as "Monthly price", in any order
        if cell.is_generic and cell.quantities and cell.value[0].isalpha():
            return cell.value[0] in claim.keys  # "Up 3 hours"
        if cell.value and f" {' '.join(cell.value)} " in claim.whole.spaced:
            return any(map(TERMS.__getitem__, cell.words)) or bool(claim.naming(cell.label))
        return bool(claim.claim_terms.required) and claim.claim_terms.required == set(cell.value)

    def _has_quantities(self, cell: Cell) -> bool:
        claimed = self.claim.claim_terms.quantities
        return any(establishes(found, quantity) for found in cell.quantities for quantity in claimed)

    def _names_switch(self, cell: Cell) -> bool:
        essential = cell.label - _SWITCHED_ON
        if not essential:
            if self.claim.whole.is_switched_off or not cell.label:
                return True
            return not _SWITCHED_ON.isdisjoint(self.claim.keys)
        return all(self.claim.naming({label}) for label in essential)

    @cached_property
    def explained(self) -> set[str]:
        """The claim's terms that the given cells account for, by their labels or their values."""
        explained: set[str] = set()
        for cell in self.given:
            explained |= self.claim.naming(cell.label | cell.path | cell.qualifiers)
            explained.update(cell.value)
            if cell.truth is not None:
                explained |= _SWITCHED_ON.union(keys_of(["out", *SWITCHED_OFF]))
        for cell in self.others:
            if cell.is_identity and not cell.label.isdisjoint(_ID_WORDS):
                # "order" names the row that has an `order_id`.
                explained |= self.claim.naming(cell.label - _ID_WORDS)
        return explained

    def unmet_quantities(self) -> list[int]:
        """The claim's figures that are neither in a given cell nor in its heading."""
        unmet = []
        for index, claimed in enumerate(self.claim.claim_terms.quantities):
            if not any(self._gives(cell, index, claimed) for cell in self.given):
                unmet.append(index)
        return unmet

    def _gives(self, cell: Cell, index: int, claimed: Quantity) -> bool:
        if any(establishes(found, claimed) for found in [*cell.quantities, *cell.periods]):
            return True
        claim_terms = self.claim.claim_terms
        if index >= len(claim_terms.mentions) or _is_bare_figure(cell):
            return False
        _, start, end = claim_terms.mentions[index]
        written = keys_of(split_words(" ".join(claim_terms.tokens[start:end])))
        return set(written) <= set(cell.value)  # part of a code or an address

    def part_of(self, cell: Cell) -> ClaimPart:
        """The part of the claim that gives this cell's value; of several, one that names it too."""
        parts = self.claim.parts
        if len(parts) == 1:
            return parts[0]
        names = self.claim.naming(cell.label)
        giving = [part for part in parts if _holds_value(part, cell)] or parts
        return max(giving, key=lambda part: len(names.intersection(part.keys)))

    def is_turned(self, cell: Cell) -> bool:
        """Whether the claim denies this cell's value."""
        part = self.part_of(cell)
        if cell.truth is not None:
            says_off = part.is_switched_off and SWITCHED_OFF.isdisjoint(cell.label_words)
            return (part.is_negated != says_off) == cell.truth
        if not part.is_negated or cell.value == ["0"] or not NEGATING.isdisjoint(cell.words):
            return False
        # A value before the "not" picks the row, if a switch is what the claim denies.
        opening = takewhile(lambda word: word not in NEGATING, part.words)
        denies_a_switch = any(other.truth is not None for other in self.given)
        return not (denies_a_switch and set(cell.words).issubset(opening))

    def is_misplaced(self, cell: Cell) -> bool:
        """Whether the claim has the cell's value, but gives it to another field."""
        part = self.part_of(cell)
        names = self.claim.naming(cell.label)
        is_named_elsewhere = names and len(self.claim.parts) > 1 and names.isdisjoint(part.keys)
        if is_named_elsewhere and self._names_another(part, cell):
            return True
        if not cell.value:
            return False
        pairs = set(pairwise(part.keys))
        if ("from", cell.value[0]) in pairs and not _DESTINATIONS.isdisjoint(cell.label_words):
            return True
        if ("to", cell.value[0]) in pairs and not _ORIGINS.isdisjoint(cell.label_words):
            return True
        if cell.quantities or cell.is_generic or cell.is_identity or cell.truth is not None:
            return False
        if self._stands_for_the_row(cell):
            return True
        # "The manager of Bo" is not what `manager: Bo` says.
        value = " ".join(cell.value)
        phrases = [f"the {name} of {value} " for name in names]
        phrases += [f" {value} s {name} " for name in names]
        return any(phrase in part.spaced for phrase in phrases)

    def _stands_for_the_row(self, cell: Cell) -> bool:
        """Whether the claim makes this value its subject, and so speaks of another thing than the row's."""
        whole = self.claim.whole
        value = " ".join(cell.value)
        names = self.claim.naming(cell.label)
        if any(whole.spaced.startswith(f" {value} {name} ") for name in names):
            return any(other.is_identity for other in self.given)
        is_named_in_row = any(other.is_identity and not other.quantities for other in self.others)
        is_picked = any(other.is_identity for other in self.given)
        return not names and not is_picked and is_named_in_row and f" of {value} " in whole.spaced

    def _names_another(self, part: ClaimPart, cell: Cell) -> bool:
        others = [other for other in self.given if not other.is_identity and other.value != cell.value]
        return any(not self.claim.naming(other.label).isdisjoint(part.keys) for other in others)


def _is_bare_figure(cell: Cell) -> bool:
    return bool(cell.quantities) and not cell.qualifiers and cell.value[-1].isdigit()


def _holds_value(part: ClaimPart, cell: Cell) -> bool:
    if any(establishes(found, claimed) for found in cell.quantities for claimed in part.quantities):
        return True
    return f" {' '.join(cell.value)} " in part.spaced
