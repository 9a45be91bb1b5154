"""Real tasks on lists in place of Kafka, under a seeded schedule of faults. `make simulate` runs it for longer."""
