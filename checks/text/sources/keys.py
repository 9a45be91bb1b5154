"""Origin keys: one byte that says why a piece has the key, then a hash of what it names.

Pieces are one source when the hashes are equal. The first bytes may differ: a page has its own
address as a document, and an article derived from it has the same address as a declared origin.
"""

from xxhash import xxh3_64_digest

DOCUMENT = b"d"
LOCATOR = b"l"
DOMAIN = b"h"
PUBLISHER = b"p"
OWNER = b"o"
DERIVED = b"f"
WIRE = b"w"
REMARK = b"r"

_REASONS = {
    DOCUMENT: "same_document",
    LOCATOR: "same_locator",
    DOMAIN: "same_domain",
    PUBLISHER: "same_publisher",
    OWNER: "same_owner",
    WIRE: "same_wire",
    REMARK: "copied_passage",
}


def origin_key(why: bytes, name: str) -> bytes:
    return why + xxh3_64_digest(name.encode("utf-8", "surrogatepass"))


def reason(one: bytes, other: bytes) -> str:
    """The public code for a join, from the first bytes of the two keys."""
    if DERIVED in (one, other):
        return "derived"
    return _REASONS.get(max(one, other), "same_origin")
