-- A record that could not be read has no run of its own, yet its text mostly names one: in `run_id`, which is sought
-- also in broken JSON, or in a span's trace id. `named_run` is the way from a run to all its rejections.

ALTER TABLE rejection_log
    ADD COLUMN IF NOT EXISTS named_run String MATERIALIZED if(run_id != '', run_id, leftUTF8(toValidUTF8(coalesce(
        nullIf(JSONExtractString(original, 'run_id'), ''),
        nullIf(JSONExtractString(extract(original, '"run_id"\\s*:\\s*("(?:[^"\\\\]|\\\\.)*")')), ''),
        lower(extract(original, '"(?:traceId|traceID|trace_id)"\\s*:\\s*"(?:0x)?([0-9a-fA-F]{32})"'))
    )), 512));

ALTER TABLE rejection_log ADD INDEX IF NOT EXISTS by_named_run named_run TYPE bloom_filter(0.005);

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
