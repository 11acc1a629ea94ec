global:
  scrape_interval: 15s

scrape_configs:
  - job_name: pond
    authorization:
      credentials_file: /run/secrets/operator_token
    # Scrapes every container with this DNS name, so it covers both a single server and a cluster.
    dns_sd_configs:
      - names: [pond]
        type: A
        port: 8080
