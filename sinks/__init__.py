"""All that touches ClickHouse: migrations, the writer, erasure, the integrity check and queries."""
