"""How to reach Kafka: settings, TLS and SASL, and batched sends. Workers, the sink and clients share it."""
