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
    newTag: 0.1.0
configMapGenerator:
  - name: afterlog
    literals:
      - AFTERLOG_KAFKA__SERVERS=kafka:9092
      - AFTERLOG_KAFKA__PARTITIONS=48
      - AFTERLOG_REDIS__URL=redis://redis:6379
      - AFTERLOG_CLICKHOUSE__URL=http://clickhouse:8123
      - AFTERLOG_CLICKHOUSE__USERNAME=afterlog
patches:
  - path: every-pod.yaml
    target:
      kind: Deployment
