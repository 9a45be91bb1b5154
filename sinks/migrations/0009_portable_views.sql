-- The same views, made to work from any database and under `join_use_nulls = 1`.
-- A SETTINGS clause in a view would not do: it is ignored for a user with `readonly = 1`.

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

-- Made again, now that `migrate` puts the database's name before a view that takes parameters.
CREATE OR REPLACE VIEW memory_at AS
SELECT *
FROM claim_status_at(subject = {subject:String}, at = {at:String}, known_at = {known_at:String})
WHERE status IN ('current', 'contested', 'unsupported');
