"""The integrity check (E2): stored rows against their hash chains and a signed checkpoint."""
