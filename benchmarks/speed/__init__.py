"""What verifying an attempt costs, on real Kafka, beside other ways to move it. See docs/figures.md."""
