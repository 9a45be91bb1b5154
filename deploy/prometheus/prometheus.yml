global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files: [alerts.yml]

scrape_configs:
  - job_name: evidence-lag
    static_configs:
      - targets: ["lag:8472"]

  - job_name: evidence-worker
    dns_sd_configs: # one address for each replica
      - names: [worker]
        type: A
        port: 8471

  - job_name: evidence-webhooks
    dns_sd_configs: # none unless that profile is on
      - names: [webhooks]
        type: A
        port: 8473
