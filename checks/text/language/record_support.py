"""A record or table supports a claim only from the row and field that the claim names (T6)."""

from itertools import pairwise

from evidence_ledger.checks.text.language.agreement import comparable
from evidence_ledger.checks.text.language.cells import Cell, Rows, keys_of
from evidence_ledger.checks.text.language.claim_terms import ClaimTerms
from evidence_ledger.checks.text.language.lexicon import entries, word_set
from evidence_ledger.checks.text.language.row_claim import RowClaim
from evidence_ledger.checks.text.language.row_match import RowMatch
from evidence_ledger.checks.text.language.stance import SUPPORTED, UNRELATED, Support, unconfirmed

OTHER_FIELD = "other_field"
OTHER_ROW = "other_row"
_LINKING = frozenset(keys_of(entries("records", "linking")))
_EVERY = frozenset(["all", "every", "each", "both", "always", "everything"])
_UNREADABLE = word_set("records", "unreadable")
_FEW_ROWS = 32
# For one claim, over all the rows that it is held against.
_MOST_CELLS = 600
_MOST_TERMS = 40
_MOST_QUANTITIES = 16


def judge_rows(claim_terms: ClaimTerms, rows: Rows) -> Support:
    """What the rows of a text say of a claim."""
    if len(claim_terms.terms) > _MOST_TERMS or len(claim_terms.quantities) > _MOST_QUANTITIES:
        return UNRELATED
    claim = RowClaim(claim_terms)
    candidates = rows.candidates(claim.keys | set(keys_of(claim_terms.words))) or rows.rows[:1]
    if len(rows.rows) <= _FEW_ROWS:
        candidates = list(dict.fromkeys(candidates + rows.rows))
    matches = []
    cells = 0
    for row in candidates:
        matches.append(RowMatch(claim, row))
        cells += len(matches[-1].cells)
        if cells > _MOST_CELLS:
            break
    answers = [(_judge_row(match, rows), match) for match in matches]
    supporting = [match for answer, match in answers if answer.stance == "supports"]
    if any(_holds_for_all_that_it_names(match, rows, answers) for match in supporting):
        return SUPPORTED
    if supporting:
        return unconfirmed(OTHER_ROW)
    answer, _ = max(answers, key=_precedence)
    return answer


def _precedence(judged: tuple[Support, RowMatch]) -> tuple[bool, bool, float]:
    """The row that the claim names has the say."""
    answer, match = judged
    return _is_identified(match), answer.stance == "refutes", answer.score


def _is_identified(match: RowMatch) -> bool:
    return any(cell.is_identity for cell in match.given)


def _holds_for_all_that_it_names(
    match: RowMatch,
    rows: Rows,
    answers: list[tuple[Support, RowMatch]],
) -> bool:
    """A claim about all rows, or one that picks none, has to hold for each row that has the field."""
    claim = match.claim
    is_about_all = not _EVERY.isdisjoint(claim.whole.words)
    # The row's own cells come first, so this is the innermost row that the claim draws on.
    own = [cell for cell in match.given if cell.row is match.given[0].row]
    label = own[-1].label
    if len(own) == 1 and any(cell.label == label and cell.row is not own[0].row for cell in match.others):
        is_outer_named = any(cell.is_identity for cell in match.given[1:])
        if is_outer_named and claim.naming(label) and not claim.naming(own[0].path):
            return False  # the claim names the row around it, which has that field itself
    picks_a_row = len(own) > 1 or own[0].is_identity or _picks_by_path(match, answers)
    if picks_a_row and not is_about_all:
        return True
    having = [answer for answer, other in answers if any(cell.label == label for cell in other.cells)]
    rows_with_it = min((len(rows.index.get(term, ())) for term in label), default=len(rows.rows))
    return len(having) >= rows_with_it and all(answer.stance == "supports" for answer in having)


def _picks_by_path(match: RowMatch, answers: list[tuple[Support, RowMatch]]) -> bool:
    """Whether the claim names a key, such as "billing", that some other row does not stand under."""
    named = match.claim.naming(match.given[0].path)
    return any(not named <= other.claim.naming(cell.path) for _, other in answers for cell in other.cells[:1])


def _judge_row(match: RowMatch, rows: Rows) -> Support:
    claim = match.claim
    claim_terms = claim.claim_terms
    left = claim_terms.terms - match.explained
    score = 1 - len(left) / max(len(claim_terms.terms), 1)
    unmet = match.unmet_quantities()
    contradicted = [cell for cell in match.others if not left.isdisjoint(claim.naming(cell.label))]
    if unmet:
        return _judge_other_figure(match, rows, contradicted, unmet)
    if not match.given and not contradicted:
        return UNRELATED
    asserted = _asserted_cells(match)
    if not asserted or any(match.is_misplaced(cell) for cell in match.given):
        return unconfirmed(OTHER_FIELD, score)
    # A linking word may be a label too: "costs" must not pass beside a price that the claim does not give.
    left = {term for term in left if term not in _LINKING or term in rows.names}
    left = left.union(*[left & cell.label for cell in contradicted if cell.quantities])
    reason = _why_not_explained(match, rows, asserted, left)
    if reason:
        return unconfirmed(reason, score)
    if any(map(match.is_turned, asserted)):
        if len(asserted) == 1 and not left:
            return Support("refutes", "opposite_polarity", hedged=False, score=score)
        return unconfirmed("opposite_polarity", score)
    return SUPPORTED


def _asserted_cells(match: RowMatch) -> list[Cell]:
    """The given cells that say something of the row, and do not just pick it."""
    asserted = [cell for cell in match.given if not cell.is_identity]
    if asserted:
        return asserted
    if len(match.given) > 1:
        return match.given[1:]
    words = match.claim.whole.keys
    return [cell for cell in match.given if match.claim.naming(cell.label) and _ends_with(words, cell)]


def _ends_with(keys: list[str], cell: Cell) -> bool:
    return bool(cell.quantities) or keys[-len(cell.value) :] == cell.value


def _why_not_explained(
    match: RowMatch,
    rows: Rows,
    asserted: list[Cell],
    left: set[str],
) -> str | None:
    """Words that no given cell explains can only say whose record this is, and only where it does not say so itself."""
    claim = match.claim
    given_words = {key for cell in match.given for key in [*cell.value, *cell.label_words]}
    if any(word in _UNREADABLE and keys_of([word])[0] not in given_words for word in claim.whole.words):
        return OTHER_FIELD
    if not left:
        return None
    if any(term in rows.index for term in left) or not left.isdisjoint(claim.claim_terms.required):
        return OTHER_FIELD
    is_named = all(cell.is_generic or claim.naming(cell.label | cell.qualifiers) for cell in asserted)
    if not is_named and not left <= rows.context:
        return OTHER_FIELD
    if not left <= _subject_terms(match, asserted):
        return OTHER_FIELD
    if left <= rows.context:
        return None
    if not _is_identified(match):
        return OTHER_ROW if _is_about_another(match, left) else None
    # "The refund total" is not the `total`.
    labels = set[str]().union(*[claim.naming(cell.label) for cell in asserted])
    modifiers = {one for one, other in pairwise(claim.whole.keys) if other in labels}
    verbs = set(keys_of([word for word in claim.whole.words[1:] if word.endswith("ed")]))
    return None if left.isdisjoint(modifiers | verbs) else OTHER_FIELD


def _subject_terms(match: RowMatch, asserted: list[Cell]) -> set[str]:
    """The terms before the first value that the claim asserts, and a counted noun right after it."""
    keys = match.claim.whole.keys
    starts = {cell.value[0] for cell in asserted if cell.value and cell.truth is None}
    labels = [cell.label for cell in asserted if cell.truth is not None]
    switches = set[str]().union(*map(match.claim.naming, labels))
    for place, key in enumerate(keys):
        if key in starts or key in switches or (key.isdigit() and not _is_in_identity(key, match)):
            is_counted = key.isdigit() and not _is_identified(match)
            return set(keys[: place + 1 + is_counted])
    return set(keys)


def _is_in_identity(key: str, match: RowMatch) -> bool:
    return any(cell.is_identity and key in cell.value for cell in match.given)


def _is_about_another(match: RowMatch, left: set[str]) -> bool:
    """The record names its subject, and the claim another.

    A bare number may be the id of anything.
    """
    has_code = any(not term.isalpha() for term in left)
    return any(cell.is_identity and (has_code or not cell.quantities) for cell in match.others)


def _judge_other_figure(
    match: RowMatch,
    rows: Rows,
    named: list[Cell],
    unmet: list[int],
) -> Support:
    """It refutes when the claim names one row and one field in full, and that holds another figure."""
    claim = match.claim
    claim_terms = claim.claim_terms
    if not named and not match.given:
        return UNRELATED
    if len(unmet) == 1 == len(named) and unmet[0] in claim_terms.asserted and not claim.whole.is_negated:
        cell = named[0]
        left = claim_terms.terms - match.explained - claim.naming(cell.label | cell.path) - _LINKING
        claimed = claim_terms.quantities[unmet[0]]
        is_same_sort = len(cell.quantities) == 1 and comparable(cell.quantities[0], claimed)
        is_one_row = _is_identified(match) or len(rows.rows) == 1
        if is_same_sort and is_one_row and not left and cell.label <= claim.keys and not cell.qualifiers:
            return Support("refutes", "other_quantity", hedged=False, score=1.0)
    return unconfirmed("other_quantity", 0.5 if match.given else 0.0)
