-- The fields that version 2 of the schemas added.
-- Each column's default is its field's, so an older row keeps its hashes.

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

ALTER TABLE attempt_log
    ADD COLUMN IF NOT EXISTS calls Array(Tuple(name String, arguments Nullable(String))) CODEC(ZSTD(1)),
    ADD COLUMN IF NOT EXISTS encloses Bool DEFAULT false,
    ADD COLUMN IF NOT EXISTS fingerprint Nullable(String),
    ADD COLUMN IF NOT EXISTS formerly Tuple(
        step_id Nullable(String), content_hash Nullable(String), first_step_id Nullable(String)
    ),
    ADD COLUMN IF NOT EXISTS agent_version Nullable(String),
    ADD COLUMN IF NOT EXISTS let_through Nullable(String),
    ADD COLUMN IF NOT EXISTS renumber Bool DEFAULT false;
