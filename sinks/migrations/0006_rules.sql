-- The fields that version 2 of the schemas added. Each column's default is its field's, so an older row keeps its hashes.

ALTER TABLE verdict_log
    ADD COLUMN IF NOT EXISTS rules LowCardinality(String) DEFAULT '1',
    ADD COLUMN IF NOT EXISTS later_places Array(Int64);

CREATE OR REPLACE VIEW verdicts AS
SELECT
    tenant, run_id, step_id, attempt, verdict, reasons, arrayDistinct(arrayFlatten(claims.flags)) AS flags,
    length(claims) AS claim_count, blocking_inputs, instructions, uncited_sentences, policy, content_hash,
    received_at, recorded_at, rules
FROM verdict_log FINAL;
