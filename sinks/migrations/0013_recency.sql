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
    ADD INDEX IF NOT EXISTS by_status status TYPE set(0),
    ADD PROJECTION IF NOT EXISTS latest (SELECT tenant, recorded_at, claim_id ORDER BY tenant, recorded_at),
    ADD PROJECTION IF NOT EXISTS by_hour (
        SELECT tenant, toStartOfHour(recorded_at), count(), min(recorded_at), max(recorded_at)
        GROUP BY tenant, toStartOfHour(recorded_at)
    );

ALTER TABLE change_log MATERIALIZE PROJECTION latest, MATERIALIZE PROJECTION by_hour, MATERIALIZE INDEX by_status;
