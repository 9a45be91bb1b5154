-- Attempts `first` to `first + count`, made inside ClickHouse. A run has 10 steps, and each step reads one page and
-- makes one claim. Every claim is made about 5 times, and a run makes one context request. The chains are not valid.
-- Text is cut from 20 MB of words drawn from 20,000 by a Zipf-like law, so that it compresses about as prose does.
-- A `lean` ledger has shorter texts and no chains, for a machine with little room.

CREATE TABLE corpus ENGINE = Memory AS
WITH arrayMap(rank -> substring(lower(base58Encode(sipHash128(rank))), 1, 2 + toUInt8(log(rank) * 0.7)),
              range(1, 20001)) AS words
SELECT arrayStringConcat(groupArray(words[toUInt32(exp(intHash64(number) % 100000 / 10100))]), ' ') AS text
FROM numbers(3500000);

CREATE VIEW made AS
WITH
    (seed, size) -> substring(assumeNotNull((SELECT text FROM corpus)), 1 + sipHash64(seed) % 19000000, size) AS prose,
    value -> lower(hex(sipHash128(value))) AS id
SELECT
    number,
    number + 1 AS sequence,
    toDateTime64('2026-01-01', 6, 'UTC') + toIntervalMillisecond(number * 1500) AS recorded_at,
    id(('run', intDiv(number, 10))) AS run_id,
    concat('step-', number % 10) AS step_id,
    intDiv(number, 50000) * 10000 + sipHash64(number) % 10000 AS claim,
    concat(substring(id(('subject', intDiv(claim, 4))), 1, 12), substring(id(('claim', claim)), 1, 20)) AS claim_id,
    prose(('claim', claim), 70) AS sentence,
    concat('site', sipHash64(number, 1) % 5000, '.example') AS domain,
    concat('https://', domain, '/', id(('page', number))) AS url,
    lower(hex(substring(SHA256(substring(url, 9)), 1, 10))) AS document,
    prose(('input', number), 60) AS question,
    prose(('output', number), if({lean:Bool}, 30, 120)) AS answer,
    concat(prose(('page', number), if({lean:Bool}, 10, 200)), ' ', sentence) AS page,
    id(('content', number)) AS content_hash,
    if({lean:Bool}, '', concat(id(('chain', number)), id(('link', number)))) AS chain
FROM numbers({first:UInt64}, {count:UInt64});

INSERT INTO attempt_log (
    sequence, recorded_at, chain, content_hash, policy, tenant, run_id, step_id, attempt, status, agent, producer,
    input, output, inputs_from, claims
)
SELECT
    sequence, recorded_at, chain, content_hash, 'policy', 'default', run_id, step_id, 1, 'succeeded', 'analyst',
    ('tool', 'web_search', '2'), question, answer, if(number % 10 = 0, [], [(concat('step-', number % 10 - 1), 1)]),
    [(sentence, NULL, NULL, NULL, NULL, NULL, 'low', NULL, 'note', [],
      [('web', url, NULL, NULL, sentence, page, recorded_at - toIntervalDay(9), recorded_at, [], 'supports')])]
FROM made(first = {first:UInt64}, count = {count:UInt64}, lean = {lean:Bool});

INSERT INTO verdict_log (
    sequence, recorded_at, chain, tenant, run_id, step_id, attempt, verdict, claims, sources, received_at,
    content_hash, policy
)
SELECT
    sequence, recorded_at + toIntervalMillisecond(5), chain, 'default', run_id, step_id, 1, 'flagged',
    [(claim_id, 'C', 'store_claim', 1, ['single_source'], [],
      [('C', 'supports', [], true, document, domain, NULL, NULL, 1, [], NULL, NULL)],
      false, NULL, toUnixTimestamp64Micro(recorded_at) + 1)],
    [], recorded_at, content_hash, 'policy'
FROM made(first = {first:UInt64}, count = {count:UInt64}, lean = {lean:Bool});

INSERT INTO change_log (
    sequence, recorded_at, chain, tenant, claim_id, status, level, independent_sources, slot, run_id, step_id, attempt,
    text
)
SELECT
    sequence, recorded_at, chain, 'default', claim_id, 'current', 'C', 1, substring(claim_id, 1, 20), run_id, step_id,
    1, sentence
FROM made(first = {first:UInt64}, count = {count:UInt64}, lean = {lean:Bool});

INSERT INTO request_log (
    sequence, recorded_at, chain, content_hash, policy, tenant, request_id, kind, run_id, step_id, claims, consequence
)
SELECT
    intDiv(sequence, 10), recorded_at + toIntervalMillisecond(9), chain, content_hash, 'policy', 'default',
    content_hash, 'context', run_id, step_id, [claim_id], 'low'
FROM made(first = {first:UInt64}, count = {count:UInt64}, lean = {lean:Bool}) WHERE number % 10 = 9;

INSERT INTO outcome_log (sequence, recorded_at, chain, tenant, request_id, kind, run_id, standings, relied_on)
SELECT
    intDiv(sequence, 10), recorded_at + toIntervalMillisecond(12), chain, 'default', content_hash, 'context', run_id,
    [(claim_id, NULL, NULL, 'C', true, 1, NULL, NULL)], [claim_id]
FROM made(first = {first:UInt64}, count = {count:UInt64}, lean = {lean:Bool}) WHERE number % 10 = 9;
