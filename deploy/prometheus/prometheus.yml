# Paths start at this file's folder. Each hub has a folder under hubs/, with three files:
#   target.yml      its address and its name
#   token           from `steady token add prometheus`
#   authority.pem   from its data folder, unless it has a certificate that the system trusts
global:
  scrape_interval: 30s
  evaluation_interval: 30s

rule_files:
  - steady.rules.yml

# Without an Alertmanager, alerts show only in Prometheus and on the fleet dashboard.
#alerting:
#  alertmanagers:
#    - static_configs:
#        - targets: [localhost:9093]

scrape_configs:
  # Repeat this entry for each hub, since no two share a token or an authority.
  - job_name: steady-home
    scheme: https
    authorization:
      credentials_file: hubs/home/token
    tls_config:
      ca_file: hubs/home/authority.pem
    file_sd_configs:
      - files: [hubs/home/target.yml]
