"""Names that are stored for ever. Neither policy nor a model has a say in them."""

from datetime import datetime
from hashlib import sha256

from evidence_ledger.checks.identity.addresses import Address, parse_address
from evidence_ledger.checks.identity.values import Value
from evidence_ledger.checks.identity.words import name_key
from evidence_ledger.schemas.digests import digest
from evidence_ledger.schemas.topics import partition_of

SUBJECT_DIGITS = 12
SKILL_PREFIX = "skill-"


def subject_prefix(subject_key: str) -> str:
    """How the id of every claim about a subject begins."""
    return sha256(subject_key.encode()).hexdigest()[:SUBJECT_DIGITS]


def slot_id(subject: str, slot: str) -> str:
    return digest(f"{subject}\0{slot}".encode())[:20]


def claim_id(subject: str, slot: str, value: Value, valid_from: datetime | None, valid_to: datetime | None) -> str:
    asserted = f"{subject}\0{slot}\0{value.key}\0{valid_from or ''}\0{valid_to or ''}"
    return subject_prefix(subject) + digest(asserted.encode())[:20]


def skill_id(text: str) -> str:
    return SKILL_PREFIX + digest(" ".join(text.casefold().split()).encode())[:26]


def owner_of(claim_or_skill: str, partitions: int) -> int:
    """The partition of WEIGH that holds a claim, and with it all claims about its subject."""
    return partition_of(claim_or_skill[:SUBJECT_DIGITS], partitions)


def prefix_of_subject(subject: str) -> str:
    return subject_prefix(name_key(subject))


def document_id(address: Address | None, name: str) -> str:
    """A hash of the page that an address names or, without one, of a URL or locator as it was written."""
    return digest((address.document if address else " ".join(name.split())).encode())[:20]


def document_of(url_or_locator: str) -> str:
    return document_id(parse_address(url_or_locator), url_or_locator)
