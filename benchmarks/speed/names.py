"""What the contenders are called in the results."""

OURS = "Evidence Ledger"
FLOOR = "aiokafka, forward only"
FAUST_HOP = "Faust, forward only"
ON_FAUST = "our stages on plain Faust"
ON_QUIX = "our stages on Quix Streams"

SMALL = "1 worker, 4 partitions"
MORE_WORKERS = "4 workers, 4 partitions"
MORE_PARTITIONS = "1 worker, 48 partitions"

YOUNG = "young"
OLD = "old"
