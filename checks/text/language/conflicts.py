"""When two values of one subject and predicate cannot both be true (X2)."""

from evidence_ledger.checks.identity.values import Value
from evidence_ledger.checks.text.language.agreement import agree, comparable
from evidence_ledger.checks.text.language.opposites import DOWN, OPPOSITE


def conflict(a: Value, b: Value) -> bool:
    """Whether two values of one subject and slot cannot both be true."""
    if a.key == b.key or (a.negated and b.negated):
        return False
    if _pole(a) != _pole(b):
        return _opposites_conflict(a, b)
    if a.negated:
        return _denies(a, b)
    if b.negated:
        return _denies(b, a)
    return _differ(a, b)


def _pole(value: Value) -> str:
    """OPPOSITE or DOWN for a sentence that says the opposite of its slot's frame."""
    first = value.key.partition(" ")[0]
    return first if value.words is None and first in (OPPOSITE, DOWN) else ""


def _opposites_conflict(a: Value, b: Value) -> bool:
    """A team may win 5 games and lose 3, but its sales do not both rise by 5% and fall by 3%."""
    if a.negated or b.negated:
        return False
    return DOWN in (_pole(a), _pole(b)) or not (a.quantities or b.quantities)


def _denies(denial: Value, assertion: Value) -> bool:
    if denial.words is None and not denial.quantities:
        return not any(quantity.key == "0" for quantity in assertion.quantities)
    has_as_many = len(denial.quantities) == len(assertion.quantities)
    return has_as_many and not _differ(denial, assertion) and _same_kinds(denial, assertion)


def _same_kinds(a: Value, b: Value) -> bool:
    return all(map(comparable, a.quantities, b.quantities))


def _differ(a: Value, b: Value) -> bool:
    if a.words is None or b.words is None:
        return len(a.quantities) == len(b.quantities) and not all(map(agree, a.quantities, b.quantities))
    if not a.quantities or not b.quantities:
        return bool(a.quantities or b.quantities) or not _same_name(a.words, b.words)
    ours = set(a.words)
    theirs = set(b.words)
    return not (all(map(agree, a.quantities, b.quantities)) and (ours <= theirs or theirs <= ours))


def _same_name(a: tuple[str, ...], b: tuple[str, ...]) -> bool:
    """ "Oslo" is "Oslo, Norway", and a list or "Lee, Ann" may come in any order; "York" is not "New York"."""
    if "," not in a and "," not in b:
        return "".join(a) == "".join(b) or ("and" in a and sorted(a) == sorted(b))
    if set(a) - {",", "and"} == set(b) - {",", "and"}:
        return True
    short, long = sorted((a, b), key=len)
    return long[: len(short) + 1] == (*short, ",") and "and" not in long
