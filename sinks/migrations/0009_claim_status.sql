-- The one place where SQL works out a claim's status. The views, `evidence claims` and the console all read it.
--
-- Claims can meet under another subject than the one in their id, so a slot can span subjects and partitions.
-- A subject therefore brings the other claims of its slots, and changes are ordered by time before their sequence.

-- Private. Every known claim in the slots of a subject, of some claims, or of all that were ever disputed, with its
-- status on both clocks. With none of the three, all claims. `timeline_*` is what holds at any time of its validity.
-- It follows `checks/stages/weigh/timeline.py`: a claim is compared with the 16 latest values at each level.
CREATE OR REPLACE VIEW _claim_status AS
WITH
    toDateTime64({at:String}, 6, 'UTC') AS world_time,
    known AS (
        SELECT
            tenant, claim_id,
            argMax(slot, sequence) AS claim_slot,
            argMax(status, sequence) AS last_status,
            argMax(level, sequence) AS last_level,
            argMax(independent_sources, sequence) AS sources,
            argMax(refuted, sequence) AS is_refuted,
            argMax(rivals, sequence) AS last_rivals,
            argMax(depends_on, sequence) AS dependencies,
            any(valid_from) AS declared_from,
            any(valid_to) AS declared_to,
            max(last_attested) AS attested,
            if(last_level = 'A', ifNull(declared_from, maxIf(read_at, read_at <= world_time)), declared_from) AS since,
            isNull(since) AND (last_level != 'A' OR isNull(max(read_at))) OR ifNull(since <= world_time, 0) AS has_begun,
            ifNull(toUnixTimestamp64Micro(since), -4611686018427387904) AS start,
            argMax(agrees_with, sequence) AS agrees,
            (toUnixTimestamp64Micro(max(recorded_at)), max(sequence)) AS said,
            has_begun AND sources > 0 AND last_status NOT IN ('retracted', 'erased')
                AND NOT argMax(multi_valued, sequence) AS contests,
            argMaxIf((text, subject, predicate, value), sequence, isNotNull(text)) AS wording,
            min(recorded_at) AS first_known,
            max(recorded_at) AS changed_at
        FROM change_log FINAL
        WHERE recorded_at <= toDateTime64({known_at:String}, 6, 'UTC') AND (
            {subject:String} = '' AND empty({ids:Array(String)}) AND NOT {disputed:Bool} OR (tenant, claim_id) IN (
                SELECT tenant, claim_id FROM change_log WHERE slot IN (
                    SELECT slot FROM change_log
                    WHERE claim_id IN {ids:Array(String)}
                        OR {disputed:Bool} AND (refuted OR notEmpty(rivals))
                        OR {subject:String} != '' AND (
                            startsWith(claim_id, lower(substring(hex(SHA256({subject:String})), 1, 12)))
                            OR startsWith(claim_id, lower(substring(hex(SHA256(
                                replaceRegexpAll(lowerUTF8({subject:String}), '[^\\p{L}\\p{M}\\p{N}+#]', '')
                            )), 1, 12)))
                        )
                )
            )
        )
        GROUP BY tenant, claim_id
    ),
    slots AS (
        SELECT tenant, claim_slot, groupArrayArray(latest) AS others
        FROM (
            SELECT
                tenant, claim_slot,
                arraySlice(arrayReverseSort(span -> (span.start, span.id), groupArray(CAST(
                    (claim_id, last_level, start, isNotNull(declared_from), agrees,
                     ifNull(toUnixTimestamp64Micro(declared_to), 4611686018427387904),
                     ifNull(toUnixTimestamp64Micro(attested), 0), isNull(since), said),
                    'Tuple(id String, level String, start Int64, declared Bool, agrees Array(String), end Int64,
                           attested Int64, undated Bool, said Tuple(Int64, UInt64))'
                ))), 1, 16) AS latest
            FROM known
            WHERE contests
            GROUP BY tenant, claim_slot, last_level
        )
        GROUP BY tenant, claim_slot
    )
SELECT
    tenant, claim_id, ifNull(wording.1, '[erased]') AS text, wording.2 AS subject, wording.3 AS predicate,
    wording.4 AS value,
    multiIf(
        last_status IN ('retracted', 'erased'), last_status::String,
        NOT has_begun, 'not_yet_valid',
        succeeded, 'superseded',
        ifNull(declared_to <= world_time, 0), 'ended',
        is_refuted OR notEmpty(standing_rivals), 'contested',
        sources = 0, 'unsupported',
        'current'
    ) AS status,
    last_level::String AS level, sources AS independent_sources,
    multiIf(status != 'contested', [], empty(standing_rivals), last_rivals, standing_rivals) AS rivals,
    since AS valid_from, declared_to AS valid_to, dependencies AS depends_on, first_known, claim_slot AS slot,
    has_begun, changed_at, is_refuted, last_status::String AS timeline_status, last_rivals AS timeline_rivals
FROM (
    SELECT
        *,
        -- Whether two values agree can change as one gets finer, so the claim that changed last has the say.
        arrayFilter(
            o -> contests AND o.id != claim_id AND NOT if(said > o.said, has(agrees, o.id), has(o.agrees, claim_id)),
            others
        ) AS differing,
        arrayExists(
            o -> o.level <= last_level AND NOT o.undated AND ifNull(o.start < toUnixTimestamp64Micro(declared_to), 1)
                AND if(isNull(since), o.declared AND o.start > ifNull(toUnixTimestamp64Micro(attested), 0), o.start > start),
            differing
        ) AS succeeded,
        arraySort(arrayMap(o -> o.id, arrayFilter(
            o -> o.end > toUnixTimestamp64Micro(world_time) AND NOT arrayExists(
                later -> later.level <= o.level AND NOT later.undated
                    AND NOT if(later.said > o.said, has(later.agrees, o.id), has(o.agrees, later.id))
                    AND if(o.undated, later.declared AND later.start > o.attested, later.start > o.start),
                others
            ),
            differing
        ))) AS standing_rivals
    FROM known LEFT JOIN slots USING (tenant, claim_slot)
);

-- Every claim that was known and had begun, with its status then. An empty `subject` means all subjects.
CREATE OR REPLACE VIEW claim_status_at AS
SELECT * EXCEPT (has_begun, changed_at, is_refuted, timeline_status, timeline_rivals)
FROM _claim_status(
    subject = {subject:String}, ids = [], disputed = false, at = {at:String}, known_at = {known_at:String}
)
WHERE has_begun;

CREATE OR REPLACE VIEW memory_at AS
SELECT *
FROM claim_status_at(subject = {subject:String}, at = {at:String}, known_at = {known_at:String})
WHERE status IN ('current', 'contested', 'unsupported');
