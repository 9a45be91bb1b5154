-- What reviewers made of the findings, and how agents, models, tools and sources fare over time.

-- Every finding, with its latest mark. It follows `schemas/findings.py`.
CREATE OR REPLACE VIEW reviews AS
SELECT
    tenant, run_id, step_id, attempt, finding, found.reason AS reason, found.position AS position, verdict,
    nullIf(found.claim_id, '') AS claim_id, found.text AS text, found.location AS location, found.advice AS advice,
    risk, mark, mark_reason, marked_by, token_id, marked_at, received_at, is_erased
FROM (
    SELECT
        tenant, run_id, step_id, attempt, verdict, received_at, found, ifNull(grounding.risk, 0) AS risk,
        concat(found.reason, ':', toString(found.position), if(attempt > 1, concat('#', toString(attempt)), ''))
            AS finding,
        erased > 0 OR (tenant, run_id) IN (
            SELECT tenant, assumeNotNull(target) FROM request_log WHERE kind = 'erase_run'
        ) AS is_erased
    FROM verdict_log FINAL
    ARRAY JOIN CAST(
        arrayConcat(
            arrayMap(
                (f, n) -> (f.reason, n, '', f.text, f.`where`, f.advice),
                grounding.findings, arrayEnumerate(grounding.findings)
            ),
            arrayMap(
                (i, n) -> ('instructions_found', n, '', arrayStringConcat(i.words, ' … '), i.`where`, ''),
                instructions, arrayEnumerate(instructions)
            ),
            arrayFlatten(arrayMap(
                (id, level, flags, n) -> arrayMap(
                    flag -> (flag, n, id, '', concat('claims[', toString(n - 1), ']'), ''),
                    arrayFilter(
                        (flag, applies) -> applies,
                        ['no_evidence', 'wrong_figure', 'unsupported', 'overstated', 'stale'],
                        [
                            level = 'D', has(flags, 'wrong_figure'),
                            has(flags, 'unsupported') AND NOT has(flags, 'wrong_figure'),
                            has(flags, 'overstated'), has(flags, 'stale')
                        ]
                    )
                ),
                claims.claim_id, claims.level, claims.flags, arrayEnumerate(claims.level)
            ))
        ),
        'Array(Tuple(reason String, position UInt32, claim_id String, text String, location String, advice String))'
    ) AS found
) AS judged
LEFT JOIN (
    SELECT
        tenant, assumeNotNull(run_id) AS run_id, assumeNotNull(step_id) AS step_id, assumeNotNull(target) AS finding,
        result AS mark, reason AS mark_reason, actor AS marked_by, token_id, toNullable(recorded_at) AS marked_at
    FROM request_log FINAL
    WHERE kind = 'report' AND result IN ('right', 'wrong') AND (tenant, request_id) IN (
        SELECT tenant, request_id FROM outcome_log WHERE kind = 'report' AND isNull(refused)
    )
    ORDER BY recorded_at DESC
    LIMIT 1 BY tenant, run_id, step_id, finding
) AS marks USING (tenant, run_id, step_id, finding);

-- Precision is the share of the marked findings that were right, and NULL until one is marked.
CREATE OR REPLACE VIEW reason_precision AS
SELECT
    tenant, reason, count() AS findings, countIf(ifNull(mark, '') = 'right') AS confirmed,
    countIf(ifNull(mark, '') = 'wrong') AS false_alarms, confirmed / nullIf(confirmed + false_alarms, 0) AS precision
FROM reviews
GROUP BY tenant, reason;

-- An attempt counts once for its agent, its model or tool, each tool that it calls and each site that it read or cited.
-- `hour` is by the attempt's own clock, so that an import shows its history. A filter on `received_on` is the quick one.
CREATE OR REPLACE VIEW trends AS
SELECT
    tenant, part.1 AS dimension, part.2 AS name, part.3 AS version, toStartOfHour(ran_at) AS hour, received_on,
    count() AS attempts, countIf(verdict = 'passed') AS passed, countIf(verdict = 'flagged') AS flagged,
    countIf(verdict = 'unchecked') AS unchecked, countIf(verdict = 'failed') AS failed,
    countIf(verdict = 'failed' OR notEmpty(standing)) AS faulty,
    sumMap(mapFromArrays(arrayDistinct(standing), arrayMap(r -> countEqual(standing, r), arrayDistinct(standing))))
        AS findings,
    min(ran_at) AS first_ran_at
FROM (
    SELECT tenant, run_id, step_id, attempt, toDate(received_at) AS received_on, verdict,
        arrayFilter(site -> site != '', arrayDistinct(arrayConcat(sources.domain, arrayFlatten(claims.evidence.domain))))
            AS sites
    FROM verdict_log FINAL
) AS judged
INNER JOIN (
    SELECT
        tenant, run_id, step_id, attempt, toDate(recorded_at) AS received_on,
        coalesce(finished_at, started_at, recorded_at) AS ran_at,
        arrayConcat(
            [('agent', ifNull(agent, ''), ifNull(agent_version, ''))],
            [(ifNull(producer.kind, ''), ifNull(producer.name, ''), ifNull(producer.version, ''))],
            arrayMap(tool -> ('call', tool, ''), arrayDistinct(calls.name))
        ) AS parts
    FROM attempt_log FINAL
) AS sent USING (tenant, run_id, step_id, attempt, received_on)
LEFT JOIN (
    SELECT tenant, run_id, step_id, attempt, toDate(received_at) AS received_on, groupArray(reason) AS standing
    FROM reviews
    WHERE ifNull(mark, '') != 'wrong'
    GROUP BY tenant, run_id, step_id, attempt, received_on
) AS found USING (tenant, run_id, step_id, attempt, received_on)
ARRAY JOIN arrayConcat(parts, arrayMap(site -> ('source', site, ''), sites)) AS part
WHERE name != '' OR version != ''
GROUP BY tenant, dimension, name, version, hour, received_on;
