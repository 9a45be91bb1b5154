"""When the fast rules' answer is put to the semantic judge. A claim of high consequence goes there regardless."""

from evidence_ledger.checks.text.language.record_support import OTHER_FIELD, OTHER_ROW
from evidence_ledger.checks.text.language.support import Support


def is_unsure(support: Support) -> bool:
    """The rules are sure only of one sentence that has all of the claim's words, be it for or against.

    A word that is missing may be the one that matters, and a passage with none of them may be a paraphrase.
    They are also sure that a record's row or field is not the claim's, which a model often overlooks.
    """
    if support.reason in (OTHER_FIELD, OTHER_ROW):
        return False
    return support.stance == "unconfirmed" or (support.stance == "supports" and support.score < 1.0)
