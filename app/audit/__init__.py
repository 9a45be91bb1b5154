"""Replay and dossiers, made from what ClickHouse holds, and the signing of checkpoints."""
