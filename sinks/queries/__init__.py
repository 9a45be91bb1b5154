"""The questions that commands ask of ClickHouse. Nothing here writes."""
