# For the Compose stack, whose DNS gives one address for each replica.
global:
  scrape_interval: 15s
  evaluation_interval: 15s
rule_files: [alerts.yaml]
scrape_configs:
  - job_name: afterlog
    dns_sd_configs:
      - names: [server, worker]
        type: A
        port: 7701
