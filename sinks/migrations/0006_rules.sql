-- The fields that version 2 of the schemas added. Each column's default is its field's, so an older row keeps its hashes.

ALTER TABLE verdict_log
    ADD COLUMN IF NOT EXISTS rules LowCardinality(String) DEFAULT '1',
    ADD COLUMN IF NOT EXISTS later_places Array(Int64),
    ADD COLUMN IF NOT EXISTS grounding Tuple(
        traced Nullable(Int32),
        risk Nullable(Float64),
        findings Array(Tuple(
            reason String, text String, `where` String, start Int32, end Int32, advice String, value String,
            origin Tuple(
                step_id Nullable(String), attempt Nullable(Int32), role Nullable(String), document Nullable(String),
                trust Nullable(String)
            )
        )),
        `values` Array(Tuple(
            text String, value String, `where` String, start Int32, end Int32,
            origin Tuple(
                step_id Nullable(String), attempt Nullable(Int32), role Nullable(String), document Nullable(String),
                trust Nullable(String)
            ),
            working String
        ))
    ) CODEC(ZSTD(1));

CREATE OR REPLACE VIEW verdicts AS
SELECT
    tenant, run_id, step_id, attempt, verdict, reasons, arrayDistinct(arrayFlatten(claims.flags)) AS flags,
    length(claims) AS claim_count, blocking_inputs, instructions, uncited_sentences, policy, content_hash,
    received_at, recorded_at, rules
FROM verdict_log FINAL;

ALTER TABLE attempt_log
    ADD COLUMN IF NOT EXISTS calls Array(Tuple(name String, arguments Nullable(String))) CODEC(ZSTD(1)),
    ADD COLUMN IF NOT EXISTS encloses Bool DEFAULT false,
    ADD COLUMN IF NOT EXISTS fingerprint Nullable(String),
    ADD COLUMN IF NOT EXISTS formerly Tuple(step_id Nullable(String), content_hash Nullable(String), first_step_id Nullable(String)),
    ADD COLUMN IF NOT EXISTS agent_version Nullable(String),
    ADD COLUMN IF NOT EXISTS let_through Nullable(String),
    ADD COLUMN IF NOT EXISTS renumber Bool DEFAULT false;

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
