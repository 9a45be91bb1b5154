"""The parts of a policy that bear on text."""

from typing import Annotated

import msgspec

from evidence_ledger.checks.text.grounding.policy import GroundingPolicy, ToolNames, ToolPolicy
from evidence_ledger.checks.text.language.support import DEFAULT_THRESHOLD
from evidence_ledger.checks.text.sources.catalog import Catalog
from evidence_ledger.checks.text.sources.policy import SourcePolicy

Days = Annotated[float, msgspec.Meta(gt=0, le=36_500)]
Share = Annotated[float, msgspec.Meta(gt=0, le=1)]


class PolicyTable(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """One table of the policy's TOML."""


class ShelfLife(PolicyTable, frozen=True):
    """After how many days a source is stale, by what the claim is about (T8)."""

    version: Days = 180
    price: Days = 90
    api: Days = 365


class ClaimPolicy(PolicyTable, frozen=True):
    """The `[claims]` table."""

    multi_valued: tuple[str, ...] = ()
    from_citations: bool = False
    require_checked_quote: bool = False
    support_threshold: Share = DEFAULT_THRESHOLD
    shelf_life_days: ShelfLife = ShelfLife()


class TextPolicy:
    """A policy's tables, with the lookups that are built from them once."""

    def __init__(
        self,
        *,
        sources: SourcePolicy,
        claims: ClaimPolicy,
        grounding: GroundingPolicy,
        tools: ToolPolicy,
        has_judge: bool,
        confirm_facts: bool = False,
    ) -> None:
        self.sources = sources
        self.claims = claims
        self.has_judge = has_judge
        self.confirm_facts = confirm_facts
        self.catalog = Catalog(sources)
        self.grounding = grounding
        self.acts = ToolNames(tools.acts)
        self.outside = ToolNames(tools.outside)
        self.keeps_grounds = grounding.values or grounding.sentences or bool(tools.acts)
