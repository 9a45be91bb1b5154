"""Erasure in ClickHouse (E1): `sweep` finds the rows, `redaction` blanks them, `apply` writes them."""
