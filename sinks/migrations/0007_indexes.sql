-- Indexes and projections, and the derived columns that they hold.
--
-- The tables are sorted by run and by claim, so a list of the latest would read all of a tenant's rows.
-- `latest` keeps the few columns that such lists need in the order of time, and `by_hour` says where to begin.
-- ClickHouse keeps projections in step with erasures and retention. Old parts get theirs in the background.

ALTER TABLE verdict_log
    MODIFY SETTING deduplicate_merge_projection_mode = 'rebuild', lightweight_mutation_projection_mode = 'rebuild';

ALTER TABLE verdict_log
    ADD COLUMN IF NOT EXISTS claim_flags Array(LowCardinality(String))
        MATERIALIZED arraySort(arrayDistinct(arrayFlatten(tupleElement(claims, 'flags')))),
    ADD COLUMN IF NOT EXISTS evidence_reasons Array(LowCardinality(String))
        MATERIALIZED arrayDistinct(arrayFlatten(tupleElement(tupleElement(claims, 'evidence'), 'reasons'))),
    ADD COLUMN IF NOT EXISTS has_instructions Bool MATERIALIZED notEmpty(instructions),
    ADD INDEX IF NOT EXISTS by_instructions has_instructions TYPE minmax;

ALTER TABLE verdict_log
    ADD PROJECTION IF NOT EXISTS latest (
        SELECT tenant, recorded_at, run_id, step_id, attempt, verdict, reasons, claim_flags, evidence_reasons
        ORDER BY tenant, recorded_at
    ),
    ADD PROJECTION IF NOT EXISTS by_hour (
        SELECT tenant, toStartOfHour(recorded_at), count(), min(recorded_at), max(recorded_at)
        GROUP BY tenant, toStartOfHour(recorded_at)
    );

ALTER TABLE verdict_log
    MATERIALIZE PROJECTION latest, MATERIALIZE PROJECTION by_hour, MATERIALIZE INDEX by_instructions;

ALTER TABLE change_log
    MODIFY SETTING deduplicate_merge_projection_mode = 'rebuild', lightweight_mutation_projection_mode = 'rebuild';

ALTER TABLE change_log
    ADD INDEX IF NOT EXISTS by_slot slot TYPE bloom_filter(0.005),
    ADD INDEX IF NOT EXISTS by_status status TYPE set(0),
    ADD PROJECTION IF NOT EXISTS latest (SELECT tenant, recorded_at, claim_id ORDER BY tenant, recorded_at),
    ADD PROJECTION IF NOT EXISTS by_hour (
        SELECT tenant, toStartOfHour(recorded_at), count(), min(recorded_at), max(recorded_at)
        GROUP BY tenant, toStartOfHour(recorded_at)
    );

ALTER TABLE change_log
    MATERIALIZE PROJECTION latest, MATERIALIZE PROJECTION by_hour,
    MATERIALIZE INDEX by_slot, MATERIALIZE INDEX by_status;

-- A record that could not be read has no run of its own, yet its text mostly names one: in `run_id`, which is sought
-- also in broken JSON, or in a span's trace id. `named_run` is the way from a run to all its rejections.
ALTER TABLE rejection_log
    ADD COLUMN IF NOT EXISTS named_run String MATERIALIZED if(run_id != '', run_id, leftUTF8(toValidUTF8(coalesce(
        nullIf(JSONExtractString(original, 'run_id'), ''),
        nullIf(JSONExtractString(extract(original, '"run_id"\\s*:\\s*("(?:[^"\\\\]|\\\\.)*")')), ''),
        -- Jaeger drops leading zeros, and a span that came in protobuf has its id in base64.
        nullIf(leftPad(
            lower(extract(original, '"(?:traceId|traceID|trace_id)"\\s*:\\s*"(?:0x)?([0-9a-fA-F]{16,32})"')), 32, '0'
        ), repeat('0', 32)),
        lower(hex(tryBase64Decode(extract(original, '"(?:traceId|trace_id)"\\s*:\\s*"([0-9A-Za-z+/]{22}==)"'))))
    )), 512)),
    ADD INDEX IF NOT EXISTS by_named_run named_run TYPE bloom_filter(0.005);

ALTER TABLE rejection_log MATERIALIZE INDEX by_named_run;
