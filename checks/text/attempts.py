"""Everything that the text of one attempt says, worked out in one call."""

import msgspec

from evidence_ledger.checks.budget import prices
from evidence_ledger.checks.budget.meter import charge, working_on
from evidence_ledger.checks.identity.ids import claim_id
from evidence_ledger.checks.identity.values import Value
from evidence_ledger.checks.text.cited_claims import derive_claims, has_wrong_figure
from evidence_ledger.checks.text.directions import DirectionCache
from evidence_ledger.checks.text.language.statements import Statement, read_statement
from evidence_ledger.checks.text.meeting import MEETING_VERSION, key_of_statement
from evidence_ledger.checks.text.policy import TextPolicy
from evidence_ledger.checks.text.recorded import EarlierSources, RecordedText, RunSources, named
from evidence_ledger.checks.text.trust import Grade, Grader
from evidence_ledger.schemas.events import Attempt, Claim


class GradedClaim(msgspec.Struct, array_like=True, gc=False):
    """A claim with its evidence graded.

    It is stored while the judge is asked: add fields only at the end.
    """

    claim: Claim
    claim_id: str
    slot: str
    subject_key: str
    value: Value
    perishable: str | None
    hedged: bool
    grades: list[Grade]
    meets_at: str = ""
    """With `slot` and `value`, the parts of its meeting key."""
    meeting_version: int = 0
    has_wrong_figure: bool = False
    """It is a cited sentence, and its source gives another figure for what it speaks of."""


class Analysis(msgspec.Struct, gc=False):
    """What the stages need to know of an attempt's text."""

    sources: list[RecordedText] = []
    """One for each of the attempt's sources."""
    domains: list[str] = []
    """Of those sources; empty for one without an address."""
    output_instructions: list[str] = []
    claims: list[GradedClaim] = []
    uncited_sentences: int = 0


def analyze_attempt(attempt: Attempt, earlier: EarlierSources, policy: TextPolicy) -> Analysis:
    """Raises InvalidEvent when what it derives would pass a limit."""
    analysis = Analysis()
    directions = DirectionCache(attempt.tenant)
    for index, source in enumerate(attempt.sources):
        working_on(f"sources[{index}]")
        name = named(source.url, source.locator)
        instructions = directions[source.content] if source.content else []
        analysis.sources.append(RecordedText(source, name.documents, instructions))
        analysis.domains.append(name.address.domain if name.address else "")

    producer = attempt.producer.kind if attempt.producer else None
    tool_output = attempt.output if producer == "tool" else None
    if tool_output:
        working_on("output")
        analysis.output_instructions = directions[tool_output]

    sources = RunSources(analysis.sources, earlier, attempt.inputs_from)
    grader = Grader(tool_output, sources, policy, directions)
    for index, claim in enumerate(attempt.claims):
        working_on(f"claims[{index}]")
        statement = read_statement(claim.text, claim.subject, claim.predicate, claim.value)
        grades = [grader.grade(evidence, claim, statement) for evidence in claim.evidence]
        analysis.claims.append(_graded_claim(claim, statement, grades))

    is_prose = producer == "model" and not attempt.output_is_json
    if policy.claims.from_citations and is_prose and attempt.output and not attempt.claims:
        working_on("the citations in output")
        _add_cited_claims(analysis, attempt.output, sources, grader)
    return analysis


def _add_cited_claims(analysis: Analysis, prose: str, sources: RunSources, grader: Grader) -> None:
    derived, analysis.uncited_sentences = derive_claims(prose, sources)
    for each in derived:
        grades = []
        for evidence, recorded in each.quotes:
            if recorded and not recorded.source.content:
                grade = grader.grade_without_text(evidence, recorded)
            else:
                grade = grader.grade(evidence, each.claim, each.statement, recorded)
            grade.verdict.url = evidence.url or evidence.locator or ""
            grade.verdict.passage = evidence.passage
            grades.append(grade)
        graded = _graded_claim(each.claim, each.statement, grades)
        graded.has_wrong_figure = has_wrong_figure(each, [grade.verdict for grade in grades], sources)
        analysis.claims.append(graded)


def _charge_for_later_stages(grades: list[Grade]) -> None:
    charge(prices.CLAIM)
    charge(prices.STORED_PIECE, sum(grade.piece is not None for grade in grades))


def _graded_claim(claim: Claim, statement: Statement, grades: list[Grade]) -> GradedClaim:
    meeting = key_of_statement(statement, claim.subject)
    _charge_for_later_stages(grades)
    return GradedClaim(
        claim=claim,
        claim_id=claim_id(statement.subject, statement.slot, statement.value, claim.valid_from, claim.valid_to),
        slot=meeting.slot,
        subject_key=statement.subject,
        value=meeting.value,
        perishable=statement.perishable,
        hedged=statement.hedged,
        grades=grades,
        meets_at=meeting.subject_prefix,
        meeting_version=MEETING_VERSION,
    )
