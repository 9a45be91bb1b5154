"""When the fast rules' answer is put to the semantic judge."""

from evidence_ledger.checks.text.language.record_support import OTHER_FIELD, OTHER_ROW
from evidence_ledger.checks.text.language.support import Support


def is_final(support: Support) -> bool:
    """A record's row or field is not the claim's.

    A model often overlooks that, so none is asked.
    """
    return support.reason in (OTHER_FIELD, OTHER_ROW)


def is_unsure(support: Support) -> bool:
    """The rules are sure only of one sentence that has all of the claim's words, be it for or against.

    A word that is missing may be the one that matters, and a passage with none of them may be a
    paraphrase.
    """
    if is_final(support):
        return False
    return support.stance == "unconfirmed" or (support.stance == "supports" and support.score < 1.0)
