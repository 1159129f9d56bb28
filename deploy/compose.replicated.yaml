# Three of each store on one host, to try failover. See docs/high-availability.md.
name: afterlog-replicated

x-afterlog: &afterlog
  build:
    context: ..
    dockerfile: deploy/Dockerfile
  environment:
    AFTERLOG_KAFKA__SERVERS: kafka-1:9092,kafka-2:9092,kafka-3:9092
    AFTERLOG_KAFKA__REPLICAS: 3
    AFTERLOG_REDIS__MODE: sentinel
    AFTERLOG_REDIS__URL: redis://sentinel-1:26379
    AFTERLOG_REDIS__NODES: sentinel-2:26379,sentinel-3:26379
    AFTERLOG_REDIS__PRIMARY_NAME: afterlog
    AFTERLOG_CLICKHOUSE__URL: http://clickhouse-1:8123,http://clickhouse-2:8123,http://clickhouse-3:8123
    AFTERLOG_CLICKHOUSE__USERNAME: afterlog
    AFTERLOG_CLICKHOUSE__PASSWORD: ${CLICKHOUSE_PASSWORD:?choose one}
    AFTERLOG_MASTER_KEY: ${AFTERLOG_MASTER_KEY:?make one with openssl rand -base64 32, and keep it}
    AFTERLOG_OPERATOR_KEY: ${AFTERLOG_OPERATOR_KEY:?make one with openssl rand -hex 32}
  depends_on:
    kafka-1: { condition: service_healthy }
    kafka-2: { condition: service_healthy }
    kafka-3: { condition: service_healthy }
    sentinel-1: { condition: service_healthy }
    sentinel-2: { condition: service_healthy }
    sentinel-3: { condition: service_healthy }
    clickhouse-1: { condition: service_healthy }
    clickhouse-2: { condition: service_healthy }
    clickhouse-3: { condition: service_healthy }
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  restart: unless-stopped
  stop_grace_period: 45s

x-kafka: &kafka
  image: apache/kafka:4.1.1
  healthcheck:
    test: [CMD, /opt/kafka/bin/kafka-broker-api-versions.sh, --bootstrap-server, "localhost:9092"]
    interval: 15s
    timeout: 15s
    start_period: 60s
  restart: unless-stopped

x-kafka-settings: &kafka-settings
  KAFKA_PROCESS_ROLES: broker,controller
  KAFKA_CONTROLLER_QUORUM_VOTERS: 1@kafka-1:9093,2@kafka-2:9093,3@kafka-3:9093
  KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
  KAFKA_LISTENERS: PLAINTEXT://:9092,CONTROLLER://:9093
  KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT
  KAFKA_LOG_DIRS: /var/lib/kafka/data
  KAFKA_AUTO_CREATE_TOPICS_ENABLE: "false"
  KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 3
  # How soon a silent broker or controller is replaced.
  KAFKA_BROKER_SESSION_TIMEOUT_MS: 2000
  KAFKA_BROKER_HEARTBEAT_INTERVAL_MS: 250
  KAFKA_CONTROLLER_QUORUM_FETCH_TIMEOUT_MS: 1000
  KAFKA_CONTROLLER_QUORUM_ELECTION_TIMEOUT_MS: 500
  KAFKA_CONTROLLER_QUORUM_ELECTION_BACKOFF_MAX_MS: 250
  # One power cut takes all three. On separate hosts, leave this out.
  KAFKA_LOG_FLUSH_INTERVAL_MESSAGES: 1

x-redis: &redis
  image: redis:8
  healthcheck:
    test: [CMD, redis-cli, ping]
    interval: 5s
  restart: unless-stopped

x-sentinel: &sentinel
  image: redis:8
  # It keeps its state in its configuration, which is therefore written only once.
  command:
    - sh
    - -c
    - |
      test -f /data/sentinel.conf || cat > /data/sentinel.conf <<END
      sentinel monitor afterlog 172.29.77.11 6379 2
      sentinel down-after-milliseconds afterlog 2000
      sentinel failover-timeout afterlog 6000
      END
      exec redis-server /data/sentinel.conf --sentinel
  depends_on:
    redis-1: { condition: service_healthy }
    redis-2: { condition: service_healthy }
    redis-3: { condition: service_healthy }
  healthcheck:
    test: [CMD-SHELL, "redis-cli -p 26379 sentinel ckquorum afterlog | grep -q ^OK"]
    interval: 5s
    start_period: 30s
  restart: unless-stopped

x-clickhouse: &clickhouse
  image: clickhouse/clickhouse-server:26.7
  ulimits:
    nofile: 262144
  healthcheck:
    test: [CMD, wget, --quiet, --spider, "http://127.0.0.1:8123/ping"]
    interval: 5s
    start_period: 60s
  restart: unless-stopped

x-clickhouse-login: &clickhouse-login
  CLICKHOUSE_USER: afterlog
  CLICKHOUSE_PASSWORD: ${CLICKHOUSE_PASSWORD:?choose one}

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

  kafka-1:
    <<: *kafka
    environment:
      <<: *kafka-settings
      KAFKA_NODE_ID: 1
      KAFKA_ADVERTISED_LISTENERS: PLAINTEXT://kafka-1:9092
    volumes: ["kafka-1:/var/lib/kafka/data"]

  kafka-2:
    <<: *kafka
    environment:
      <<: *kafka-settings
      KAFKA_NODE_ID: 2
      KAFKA_ADVERTISED_LISTENERS: PLAINTEXT://kafka-2:9092
    volumes: ["kafka-2:/var/lib/kafka/data"]

  kafka-3:
    <<: *kafka
    environment:
      <<: *kafka-settings
      KAFKA_NODE_ID: 3
      KAFKA_ADVERTISED_LISTENERS: PLAINTEXT://kafka-3:9092
    volumes: ["kafka-3:/var/lib/kafka/data"]

  # Sentinel goes by addresses, since a stopped container's name no longer resolves. Nothing stays
  # on disk, where erased text would linger.
  redis-1:
    <<: *redis
    command: >-
      redis-server --save "" --appendonly no --rdb-del-sync-files yes --repl-diskless-sync-delay 0
      --maxmemory-policy noeviction
    networks: { default: { ipv4_address: 172.29.77.11 } }

  redis-2:
    <<: *redis
    command: >-
      redis-server --save "" --appendonly no --rdb-del-sync-files yes --repl-diskless-sync-delay 0
      --maxmemory-policy noeviction --replicaof 172.29.77.11 6379
    networks: { default: { ipv4_address: 172.29.77.12 } }

  redis-3:
    <<: *redis
    command: >-
      redis-server --save "" --appendonly no --rdb-del-sync-files yes --repl-diskless-sync-delay 0
      --maxmemory-policy noeviction --replicaof 172.29.77.11 6379
    networks: { default: { ipv4_address: 172.29.77.13 } }

  sentinel-1:
    <<: *sentinel
    networks: { default: { ipv4_address: 172.29.77.21 } }

  sentinel-2:
    <<: *sentinel
    networks: { default: { ipv4_address: 172.29.77.22 } }

  sentinel-3:
    <<: *sentinel
    networks: { default: { ipv4_address: 172.29.77.23 } }

  clickhouse-1:
    <<: *clickhouse
    hostname: clickhouse-1
    environment: { <<: *clickhouse-login, REPLICA: clickhouse-1, KEEPER_ID: 1 }
    volumes:
      - clickhouse-1:/var/lib/clickhouse
      - ./clickhouse.xml:/etc/clickhouse-server/config.d/afterlog.xml:ro
      - ./clickhouse-replica.xml:/etc/clickhouse-server/config.d/replica.xml:ro

  clickhouse-2:
    <<: *clickhouse
    hostname: clickhouse-2
    environment: { <<: *clickhouse-login, REPLICA: clickhouse-2, KEEPER_ID: 2 }
    volumes:
      - clickhouse-2:/var/lib/clickhouse
      - ./clickhouse.xml:/etc/clickhouse-server/config.d/afterlog.xml:ro
      - ./clickhouse-replica.xml:/etc/clickhouse-server/config.d/replica.xml:ro

  clickhouse-3:
    <<: *clickhouse
    hostname: clickhouse-3
    environment: { <<: *clickhouse-login, REPLICA: clickhouse-3, KEEPER_ID: 3 }
    volumes:
      - clickhouse-3:/var/lib/clickhouse
      - ./clickhouse.xml:/etc/clickhouse-server/config.d/afterlog.xml:ro
      - ./clickhouse-replica.xml:/etc/clickhouse-server/config.d/replica.xml:ro

networks:
  default:
    ipam:
      config: [{ subnet: 172.29.77.0/24, ip_range: 172.29.77.128/25 }]

volumes:
  kafka-1:
  kafka-2:
  kafka-3:
  clickhouse-1:
  clickhouse-2:
  clickhouse-3:
