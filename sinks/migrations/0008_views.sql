-- What analysts query of attempts, verdicts, requests and rejections.
--
-- `ifNull` around a joined column keeps a view the same under `join_use_nulls = 1`.
-- A SETTINGS clause in the view would not do: it is ignored for a user with `readonly = 1`.

CREATE OR REPLACE VIEW attempts AS
SELECT
    tenant, run_id, step_id, attempt, status, agent,
    producer.kind AS producer_kind, producer.name AS producer_name, producer.version AS producer_version,
    parent_step_id, started_at, finished_at, recorded_at, input, output, error, metadata, inputs_from,
    compensates.step_id AS compensates_step_id, compensates.attempt AS compensates_attempt,
    policy_decisions, checks, sources, length(claims) AS claim_count, content_hash, erased > 0 AS is_erased,
    calls, encloses, agent_version, JSONExtract(ifNull(metadata, ''), 'Map(String, String)') AS metadata_map
FROM attempt_log FINAL;

-- An `unanswered` row is a note about its parent, which had been sent before the host gave up waiting.
CREATE OR REPLACE VIEW let_through AS
SELECT
    tenant, run_id, if(marked.let_through = 'unanswered', ifNull(parent_step_id, ''), marked.step_id) AS step_id, attempt,
    if(marked.let_through = 'observed', 'observed', 'unreachable') AS cause, recorded_at
FROM attempt_log AS marked FINAL
WHERE isNotNull(marked.let_through);

CREATE OR REPLACE VIEW verdicts AS
SELECT
    tenant, run_id, step_id, attempt, verdict, reasons, arrayDistinct(arrayFlatten(claims.flags)) AS flags,
    length(claims) AS claim_count, blocking_inputs, instructions, uncited_sentences, policy, content_hash,
    received_at, recorded_at, rules
FROM verdict_log FINAL;

-- What grounding found in each step.
CREATE OR REPLACE VIEW findings AS
SELECT
    tenant, run_id, step_id, attempt, verdict, position, found.reason AS reason, found.text AS text,
    found.value AS value, found.`where` AS location, found.start AS start, found.end AS end, found.advice AS advice,
    found.origin.step_id AS origin_step_id, found.origin.attempt AS origin_attempt, found.origin.role AS origin_role,
    nullIf(found.origin.document, '') AS origin_document, found.origin.trust AS origin_trust,
    ifNull(grounding.risk, 0) AS risk, recorded_at
FROM verdict_log FINAL
ARRAY JOIN grounding.findings AS found, arrayEnumerate(grounding.findings) AS position;

-- Where the values that grounding traced came from.
CREATE OR REPLACE VIEW traced_values AS
SELECT
    tenant, run_id, step_id, attempt, verdict, position, traced.text AS text, traced.value AS value,
    traced.`where` AS location, traced.start AS start, traced.end AS end, traced.working AS working,
    traced.origin.step_id AS origin_step_id, traced.origin.attempt AS origin_attempt, traced.origin.role AS origin_role,
    nullIf(traced.origin.document, '') AS origin_document, traced.origin.trust AS origin_trust,
    recorded_at
FROM verdict_log FINAL
ARRAY JOIN grounding.`values` AS traced, arrayEnumerate(grounding.`values`) AS position;

CREATE OR REPLACE VIEW claims AS
SELECT
    tenant, run_id, step_id, attempt, position, judged.claim_id AS claim_id,
    if(judged.derived, ifNull(judged.text, '[erased]'), ifNull(said.text, '')) AS text,
    said.subject AS subject, said.predicate AS predicate, said.value AS value,
    said.valid_from AS valid_from, said.valid_to AS valid_to,
    if(judged.derived, 'low', ifNull(said.consequence, '')) AS consequence, said.if_false AS if_false,
    if(judged.derived, 'note', ifNull(said.use, '')) AS use, said.depends_on AS depends_on,
    judged.level AS level, judged.decision AS decision, judged.independent_sources AS independent_sources,
    judged.flags AS flags, judged.rivals AS rivals, judged.derived AS derived, verdict, recorded_at
FROM (
    SELECT tenant, run_id, step_id, attempt, verdict, recorded_at, position, judged
    FROM verdict_log FINAL
    ARRAY JOIN claims AS judged, arrayEnumerate(claims) AS position
) AS verdict_side
LEFT JOIN (
    SELECT tenant, run_id, step_id, attempt, position, said
    FROM attempt_log FINAL
    ARRAY JOIN claims AS said, arrayEnumerate(claims) AS position
) AS attempt_side USING (tenant, run_id, step_id, attempt, position);

CREATE OR REPLACE VIEW evidence AS
SELECT
    tenant, run_id, step_id, attempt, claim_position, position, claim_id,
    if(derived, 'web', ifNull(said.kind, '')) AS kind,
    ifNull(said.url, judged.url) AS url, said.locator AS locator,
    judged.document AS document, judged.domain AS domain, said.publisher AS publisher,
    ifNull(said.passage, judged.passage) AS passage, said.content AS content,
    ifNull(said.published_at, judged.published_at) AS published_at,
    coalesce(said.retrieved_at, judged.retrieved_at, attempt_time, received_at) AS retrieved_at,
    said.derived_from AS derived_from, judged.level AS level, judged.stance AS stance, judged.reasons AS reasons,
    judged.quote_checked AS quote_checked, judged.group AS source_group, judged.joined_by AS joined_by, recorded_at
FROM (
    SELECT
        tenant, run_id, step_id, attempt, received_at, recorded_at, claim_position, position,
        claim.claim_id AS claim_id, claim.derived AS derived, judged
    FROM verdict_log FINAL
    ARRAY JOIN claims AS claim, arrayEnumerate(claims) AS claim_position
    ARRAY JOIN claim.evidence AS judged, arrayEnumerate(claim.evidence) AS position
) AS verdict_side
LEFT JOIN (
    SELECT tenant, run_id, step_id, attempt, claim_position, position, said, ifNull(finished_at, started_at) AS attempt_time
    FROM attempt_log FINAL
    ARRAY JOIN claims.evidence AS pieces, arrayEnumerate(claims) AS claim_position
    ARRAY JOIN pieces AS said, arrayEnumerate(pieces) AS position
) AS attempt_side USING (tenant, run_id, step_id, attempt, claim_position, position);

CREATE OR REPLACE VIEW requests AS
SELECT
    tenant, request_id, kind, run_id, step_id, actor, token_id, recorded_at, observed_at,
    ifNull(answer.id, target) AS target, claims, subject, seconds, result, verifier, task, evidence, reason, text,
    action, arguments, require_watched, answer.answered_at AS answered_at, answer.refused AS refused,
    ifNull(answer.message, '') AS message, answer.eligible AS eligible, answer.withheld AS withheld,
    answer.relied_on AS relied_on, erased > 0 AS is_erased
FROM request_log FINAL
ANY LEFT JOIN (
    SELECT
        tenant, kind, request_id, id, toNullable(recorded_at) AS answered_at, refused, message, relied_on,
        arrayMap(s -> s.id, arrayFilter(s -> isNull(s.withheld), standings)) AS eligible,
        mapFromArrays(
            arrayMap(s -> s.id, arrayFilter(s -> isNotNull(s.withheld), standings) AS held),
            arrayMap(s -> assumeNotNull(s.withheld), held)
        ) AS withheld
    FROM outcome_log FINAL
) AS answer USING (tenant, kind, request_id);

-- The same bytes, refused again for the same cause, are one rejection: the first.
CREATE OR REPLACE VIEW rejections AS
SELECT
    tenant, rejection_id, first.1 AS recorded_at, first.2 AS code, first.3 AS message, first.4 AS origin,
    first.5 AS run_id, first.6 AS original_size, kept AS original, first.7 AS named_run
FROM (
    SELECT
        tenant, rejection_id,
        min((recorded_at, code::String, message, origin, run_id, original_size, named_run)) AS first,
        argMin(original, recorded_at) AS kept
    FROM rejection_log FINAL
    GROUP BY tenant, rejection_id
);
