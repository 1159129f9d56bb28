# Afterlog's own processes. Kafka, Redis and ClickHouse are yours to run. See docs/fleet.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: afterlog
resources:
  - server.yaml
  - workers.yaml
images:
  - name: afterlog
    newName: registry.example.com/afterlog
    newTag: 0.2.0
configMapGenerator:
  - name: afterlog
    literals:
      - AFTERLOG_KAFKA__SERVERS=kafka-0.kafka:9092,kafka-1.kafka:9092,kafka-2.kafka:9092
      - AFTERLOG_KAFKA__PARTITIONS=48
      - AFTERLOG_KAFKA__REPLICAS=3
      - AFTERLOG_REDIS__MODE=sentinel
      - AFTERLOG_REDIS__URL=redis://sentinel-0.sentinel:26379
      - AFTERLOG_REDIS__NODES=sentinel-1.sentinel:26379,sentinel-2.sentinel:26379
      - AFTERLOG_REDIS__PRIMARY_NAME=afterlog
      # Each replica by its own name, and not a Service that balances between them.
      - AFTERLOG_CLICKHOUSE__URL=http://clickhouse-0.clickhouse:8123,http://clickhouse-1.clickhouse:8123,http://clickhouse-2.clickhouse:8123
      - AFTERLOG_CLICKHOUSE__USERNAME=afterlog
patches:
  - path: every-pod.yaml
    target:
      kind: Deployment
