-- What grounding found in each step, and where the values that it traced came from.

CREATE OR REPLACE VIEW findings AS
SELECT
    tenant, run_id, step_id, attempt, verdict, position, found.reason AS reason, found.text AS text,
    found.value AS value, found.`where` AS location, found.start AS start, found.end AS end, found.advice AS advice,
    found.origin.step_id AS origin_step_id, found.origin.attempt AS origin_attempt, found.origin.role AS origin_role,
    nullIf(found.origin.document, '') AS origin_document, found.origin.trust AS origin_trust,
    ifNull(grounding.risk, 0) AS risk, recorded_at
FROM verdict_log FINAL
ARRAY JOIN grounding.findings AS found, arrayEnumerate(grounding.findings) AS position;

CREATE OR REPLACE VIEW traced_values AS
SELECT
    tenant, run_id, step_id, attempt, verdict, position, traced.text AS text, traced.value AS value,
    traced.`where` AS location, traced.start AS start, traced.end AS end, traced.working AS working,
    traced.origin.step_id AS origin_step_id, traced.origin.attempt AS origin_attempt, traced.origin.role AS origin_role,
    nullIf(traced.origin.document, '') AS origin_document, traced.origin.trust AS origin_trust,
    recorded_at
FROM verdict_log FINAL
ARRAY JOIN grounding.`values` AS traced, arrayEnumerate(grounding.`values`) AS position;
