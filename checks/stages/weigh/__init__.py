"""WEIGH: the memory. It counts independent sources, finds contradictions and says what may be used."""
