"""What each piece of work is charged.

A price is about what the dearest kind of text took, in nanoseconds.

They are part of the rules: changing one changes which events are rejected. `python -m
benchmarks.bounds` shows whether they still hold.
"""

from evidence_ledger.checks.budget.meter import Price

# Once for each text. The figures are for the call, a character, a space, a sign and a wide byte.
JSON = Price(0, 20, 0, 250, 20)
POLICY = Price(0, 500, 0, 1_500, 0)
NAME = Price(18_000, 40, 250, 130, 1_050)
STATEMENT = Price(60_000, 900, 28_000, 4_000, 6_000)
WORDS = Price(2_000, 10, 500, 200, 800)
EVIDENCE = Price(40_000, 5, 0, 0, 20)
VISIBLE = Price(2_000, 10, 0, 150, 0)
TOKENS = Price(10_000, 60, 900, 320, 1_000)
DECLUTTER = Price(10_000, 40, 0, 250, 0)
SENTENCES = Price(20_000, 60, 300, 1_000, 800)
FIGURES = Price(15_000, 30, 2_500, 2_000, 1_500)
SUPPORT = Price(30_000, 10, 500, 500, 100)
COMPARISON = Price(60_000, 100, 2_500, 1_500, 2_000)
RECORDS = Price(20_000, 60, 200, 900, 100)
ROW_INDEX = Price(5_000, 120, 700, 900, 1_000)
CELL = Price(50_000, 100, 3_500, 1_700, 2_000)
PIECE = Price(85_000, 60, 1_000, 150, 800)
CITATIONS = Price(50_000, 300, 700, 11_000, 2_500)
DIRECTIONS = Price(3_000, 5, 0, 0, 380)
CUES = Price(5_000, 20, 0, 0, 150)
DISGUISE = Price(10_000, 30, 100, 300, 200)
CUE_SENTENCES = Price(20_000, 30, 800, 150, 0)
PROMPT = Price(5_000, 20, 0, 650, 20)
GROUND = Price(20_000, 150, 700, 2_500, 600)
REPLY = Price(50_000, 500, 1_500, 1_500, 1_000)
ARGUMENT = Price(15_000, 500, 1_000, 1_500, 500)
RECENT_GROUND = Price(20_000, 100, 1_000, 2_500, 500)
EXCERPTS = Price(20_000, 300, 4_000, 4_000, 3_000)

# For each of many things.
EVENT_BYTE = 40
LIST_ITEM = 8_000
CLAIM = 500_000
STORED_PIECE = 60_000
STATE_KEY = 4_000
LOADED_CHAR = 4
SEARCHED_CHAR = 1
RULE_BYTE = 4
CUE_SENTENCE = 3_000
SCORED_BYTE = 400
INDEXED_WORD = 1_100
RANKED_WORD = 300
SQUEEZED_TOKEN = 250
VOTE = 250
POSTING = 30
MATCHED_CELL = 14_000
INDEX_LOOKUP = 12_000
MATCHED_FIGURE = 1_500
LINK = 400_000
GROUND_KEY = 14_000
NEW_WORD = 9_000
