"""When two values of one subject and predicate cannot both be true (X2)."""

from evidence_ledger.checks.identity.values import Value
from evidence_ledger.checks.text.language.agreement import agree, comparable


def conflict(a: Value, b: Value) -> bool:
    """Whether two values of one subject and slot cannot both be true."""
    if a.key == b.key or (a.negated and b.negated):
        return False
    if a.negated or b.negated:
        denial, assertion = (a, b) if a.negated else (b, a)
        if denial.words is None and not denial.quantities:
            return not any(quantity.key == "0" for quantity in assertion.quantities)
        return len(a.quantities) == len(b.quantities) and not _differ(a, b) and _same_kinds(a, b)
    return _differ(a, b)


def _same_kinds(a: Value, b: Value) -> bool:
    return all(map(comparable, a.quantities, b.quantities))


def _differ(a: Value, b: Value) -> bool:
    if a.words is None or b.words is None:
        return len(a.quantities) == len(b.quantities) and not all(map(agree, a.quantities, b.quantities))
    if not a.quantities or not b.quantities:
        return bool(a.quantities or b.quantities) or not _same_name(a.words, b.words)
    ours, theirs = set(a.words), set(b.words)
    return not (all(map(agree, a.quantities, b.quantities)) and (ours <= theirs or theirs <= ours))


def _same_name(a: tuple[str, ...], b: tuple[str, ...]) -> bool:
    """ "Oslo" is "Oslo, Norway", and a list or "Lee, Ann" may come in any order; "York" is not "New York"."""
    if "," not in a and "," not in b:
        return "".join(a) == "".join(b) or ("and" in a and sorted(a) == sorted(b))
    if set(a) - {",", "and"} == set(b) - {",", "and"}:
        return True
    short, long = sorted((a, b), key=len)
    return long[: len(short) + 1] == (*short, ",") and "and" not in long
