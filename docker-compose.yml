# One machine, one broker, ports on loopback. docs/operate/deployment.md says how to use it.
name: evidence-ledger

x-settings: &settings
  EVIDENCE_KAFKA: kafka:19092
  EVIDENCE_CLICKHOUSE: http://clickhouse:8123
  EVIDENCE_CLICKHOUSE_USER: evidence
  EVIDENCE_CLICKHOUSE_PASSWORD: &password ${EVIDENCE_CLICKHOUSE_PASSWORD:-evidence}
  EVIDENCE_PARTITIONS: ${EVIDENCE_PARTITIONS:-}
  EVIDENCE_RETENTION_DAYS: ${EVIDENCE_RETENTION_DAYS:-}
  EVIDENCE_SCHEMA_REGISTRY: ${EVIDENCE_SCHEMA_REGISTRY:-}

x-service: &service
  restart: unless-stopped
  logging:
    driver: local # which rotates
  ulimits: # Docker's default may be 1,024, and RocksDB, Kafka and ClickHouse each keep many files open
    nofile: { soft: 262144, hard: 262144 }

x-evidence: &evidence
  <<: *service
  build: .
  init: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  environment: *settings
  depends_on:
    migrate: { condition: service_completed_successfully }

x-often: &often
  interval: 10s
  timeout: 10s
  retries: 6
  start_period: 60s

services:
  kafka:
    <<: *service
    image: apache/kafka:4.4.0
    environment:
      KAFKA_NODE_ID: "1"
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LISTENERS: INTERNAL://:19092,HOST://:9092,CONTROLLER://localhost:9093
      KAFKA_ADVERTISED_LISTENERS: INTERNAL://kafka:19092,HOST://127.0.0.1:9092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: INTERNAL:PLAINTEXT,HOST:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_INTER_BROKER_LISTENER_NAME: INTERNAL
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      KAFKA_AUTO_CREATE_TOPICS_ENABLE: "false"
      KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS: "0"
      KAFKA_OFFSETS_RETENTION_MINUTES: "525600" # the sink's place must outlast a long shutdown
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: "1"
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: "1"
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: "1"
      KAFKA_SHARE_COORDINATOR_STATE_TOPIC_REPLICATION_FACTOR: "1"
      KAFKA_SHARE_COORDINATOR_STATE_TOPIC_MIN_ISR: "1"
    ports: ["127.0.0.1:9092:9092"]
    volumes: ["kafka:/var/lib/kafka/data"]
    stop_grace_period: 60s
    healthcheck:
      <<: *often
      test: [CMD, /opt/kafka/bin/kafka-topics.sh, --bootstrap-server, "kafka:19092", --list]

  clickhouse:
    <<: *service
    image: clickhouse/clickhouse-server:26.11
    environment:
      CLICKHOUSE_USER: evidence
      CLICKHOUSE_PASSWORD: *password
      CLICKHOUSE_DEFAULT_ACCESS_MANAGEMENT: "1" # so that this user can make the readers' roles
    ports: ["127.0.0.1:8123:8123"]
    volumes: ["clickhouse:/var/lib/clickhouse"]
    stop_grace_period: 60s
    healthcheck:
      <<: *often
      test: [CMD, wget, --quiet, --spider, "http://127.0.0.1:8123/ping"]

  migrate:
    <<: *evidence
    command: [migrate]
    restart: "on-failure:5"
    depends_on:
      kafka: { condition: service_healthy }
      clickhouse: { condition: service_healthy }

  worker:
    <<: *evidence
    command: [worker, --metrics-host, 0.0.0.0, --metrics-port, "8471"]
    deploy:
      replicas: 2
    volumes: ["state:/var/lib/evidence/state"] # each worker locks a folder of its own there
    stop_grace_period: 40s
    healthcheck:
      <<: *often
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8471/healthz')"]

  serve:
    <<: *evidence
    command: [serve, --host, 0.0.0.0, --port, "8470"]
    environment:
      <<: *settings
      EVIDENCE_TOKENS_FILE: /var/lib/evidence/tokens/tokens.json
      EVIDENCE_TENANT_LIMITS: ${EVIDENCE_TENANT_LIMITS:-}
      EVIDENCE_CHECKPOINT_KEY: /var/lib/evidence/keys/checkpoint.key
    ports: ["127.0.0.1:8470:8470"]
    volumes: ["tokens:/var/lib/evidence/tokens", "keys:/var/lib/evidence/keys"]
    healthcheck:
      <<: *often
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8470/healthz')"]

  webhooks:
    <<: *evidence
    profiles: [webhooks]
    command: [webhooks, /run/secrets/webhooks, --metrics-host, 0.0.0.0, --metrics-port, "8473"]
    secrets: [webhooks]
    healthcheck:
      <<: *often
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8473/metrics')"]

  lag:
    <<: *evidence
    profiles: [monitoring]
    command: [lag, --metrics-host, 0.0.0.0, --metrics-port, "8472"]
    healthcheck:
      <<: *often
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8472/metrics')"]

  prometheus:
    <<: *service
    profiles: [monitoring]
    image: prom/prometheus:v3.5.0
    ports: ["127.0.0.1:9090:9090"]
    volumes:
      - ./deploy/prometheus:/etc/prometheus:ro
      - prometheus:/prometheus
    healthcheck:
      <<: *often
      test: [CMD, wget, -q, --spider, "http://127.0.0.1:9090/-/ready"]

  grafana:
    <<: *service
    profiles: [monitoring]
    image: grafana/grafana:13.2.0
    environment:
      GF_AUTH_ANONYMOUS_ENABLED: "true" # as a viewer
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/provisioning/dashboards/evidence-ledger.json
    ports: ["127.0.0.1:3000:3000"]
    volumes:
      - ./deploy/grafana/datasources:/etc/grafana/provisioning/datasources:ro
      - ./deploy/grafana/dashboards:/etc/grafana/provisioning/dashboards:ro
      - grafana:/var/lib/grafana
    depends_on:
      prometheus: { condition: service_healthy }
    healthcheck:
      <<: *often
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:3000/api/health"]

secrets:
  webhooks:
    file: ${EVIDENCE_WEBHOOKS_FILE:-./webhooks.toml} # which user 10001 must be able to read

volumes:
  kafka:
  clickhouse:
  state:
  tokens:
  keys:
  prometheus:
  grafana:
