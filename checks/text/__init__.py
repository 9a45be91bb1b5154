"""Judgments of text. They keep no state, and are free to improve in any release.

The stages import from this module alone. Plain values go in and come out:

- CLASSIFY calls `analyze_attempt` once for each attempt, and `ground_attempt` with a store for its run's grounds.
- WEIGH compares what was stored from such calls: values with `conflict`, pieces of evidence with `links_among` and
  the functions on their sketches, and wordings with `content_terms`. It asks for a `meeting_key` when the one
  that it has is of an earlier version.
"""

from evidence_ledger.checks.text.attempts import Analysis, GradedClaim, analyze_attempt
from evidence_ledger.checks.text.caches import clear_caches
from evidence_ledger.checks.text.grounding.erasure import drawn_from
from evidence_ledger.checks.text.grounding.grounds import RECENT_GROUNDS, Ground, RunNotes
from evidence_ledger.checks.text.grounding.policy import GroundingPolicy, ToolPolicy
from evidence_ledger.checks.text.grounding.sentences.review import Review
from evidence_ledger.checks.text.grounding.sentences.scorer import Judged
from evidence_ledger.checks.text.grounding.step import ground_attempt
from evidence_ledger.checks.text.grounding.values.scan import value_key
from evidence_ledger.checks.text.language.conflicts import conflict
from evidence_ledger.checks.text.language.statements import content_terms
from evidence_ledger.checks.text.meeting import MEETING_VERSION, MeetingKey, meeting_key
from evidence_ledger.checks.text.policy import ClaimPolicy, Days, PolicyTable, ShelfLife, TextPolicy
from evidence_ledger.checks.text.recorded import RecordedText, label_of, lookup_names
from evidence_ledger.checks.text.sources.copies import anchors
from evidence_ledger.checks.text.sources.keys import DOCUMENT, reason
from evidence_ledger.checks.text.sources.pieces import (
    COPIED_PASSAGE,
    SAME_DOCUMENT,
    Link,
    Piece,
    links_among,
    overlapping,
)
from evidence_ledger.checks.text.sources.policy import SourcePolicy
from evidence_ledger.checks.text.trust import Grade

__all__ = [
    "COPIED_PASSAGE",
    "DOCUMENT",
    "MEETING_VERSION",
    "RECENT_GROUNDS",
    "SAME_DOCUMENT",
    "Analysis",
    "ClaimPolicy",
    "Days",
    "Grade",
    "GradedClaim",
    "Ground",
    "GroundingPolicy",
    "Judged",
    "Link",
    "MeetingKey",
    "Piece",
    "PolicyTable",
    "RecordedText",
    "Review",
    "RunNotes",
    "ShelfLife",
    "SourcePolicy",
    "TextPolicy",
    "ToolPolicy",
    "analyze_attempt",
    "anchors",
    "clear_caches",
    "conflict",
    "content_terms",
    "drawn_from",
    "ground_attempt",
    "label_of",
    "links_among",
    "lookup_names",
    "meeting_key",
    "overlap",
    "overlapping",
    "reason",
    "value_key",
]
