# The whole stack on one host, with one copy of everything. See docs/fleet.md.
name: afterlog

x-afterlog: &afterlog
  build:
    context: ..
    dockerfile: deploy/Dockerfile
  environment:
    AFTERLOG_KAFKA__SERVERS: kafka:9092
    AFTERLOG_REDIS__URL: redis://redis:6379
    AFTERLOG_CLICKHOUSE__URL: http://clickhouse:8123
    AFTERLOG_CLICKHOUSE__USERNAME: afterlog
    AFTERLOG_CLICKHOUSE__PASSWORD: ${CLICKHOUSE_PASSWORD:?choose one}
    AFTERLOG_MASTER_KEY: ${AFTERLOG_MASTER_KEY:?make one with openssl rand -base64 32, and keep it}
    AFTERLOG_OPERATOR_KEY: ${AFTERLOG_OPERATOR_KEY:?make one with openssl rand -hex 32}
  depends_on:
    kafka: { condition: service_healthy }
    redis: { condition: service_healthy }
    clickhouse: { condition: service_healthy }
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  restart: unless-stopped
  stop_grace_period: 45s

services:
  server:
    <<: *afterlog
    command: [serve]
    ports: ["127.0.0.1:7700:7700"]

  worker:
    <<: *afterlog
    command: [worker]
    deploy:
      replicas: 2

  kafka:
    image: apache/kafka:4.1.1
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_LISTENERS: PLAINTEXT://:9092,CONTROLLER://localhost:9093
      KAFKA_ADVERTISED_LISTENERS: PLAINTEXT://kafka:9092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      KAFKA_AUTO_CREATE_TOPICS_ENABLE: "false"
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
      # With no second broker, only the disk can make an acknowledged write outlive a power cut.
      KAFKA_LOG_FLUSH_INTERVAL_MESSAGES: 1
    volumes: ["kafka:/var/lib/kafka/data"]
    healthcheck:
      test: [CMD, /opt/kafka/bin/kafka-broker-api-versions.sh, --bootstrap-server, "kafka:9092"]
      interval: 15s
      timeout: 15s
      start_period: 60s
    restart: unless-stopped

  redis:
    image: redis:8
    # Nothing goes to disk, where erased text would linger.
    command: [redis-server, --save, "", --appendonly, "no", --maxmemory-policy, noeviction]
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 5s
    restart: unless-stopped

  clickhouse:
    image: clickhouse/clickhouse-server:26.7
    environment:
      CLICKHOUSE_USER: afterlog
      CLICKHOUSE_PASSWORD: ${CLICKHOUSE_PASSWORD:?choose one}
    volumes:
      - clickhouse:/var/lib/clickhouse
      - ./clickhouse.xml:/etc/clickhouse-server/config.d/afterlog.xml:ro
    ulimits:
      nofile: 262144
    healthcheck:
      test: [CMD, wget, --quiet, --spider, "http://127.0.0.1:8123/ping"]
      interval: 5s
      start_period: 30s
    restart: unless-stopped

  prometheus:
    image: prom/prometheus:v3.5.0
    profiles: [monitoring]
    volumes: ["./prometheus:/etc/prometheus:ro"]
    ports: ["127.0.0.1:9090:9090"]
    restart: unless-stopped

volumes:
  kafka:
  clickhouse:
