"""GATE: gathers the results of each event and gives its one answer."""
