# Prometheus's settings for one Weft cluster. docs/monitoring.md explains them.
# Put in your ResourceManagers' addresses, in both jobs. Put a token into the file weft.token, and
# the cluster's ca.pem beside it.
global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files: [weft-alerts.yml]

scrape_configs:
  # Each ResourceManager and witness gives its own figures, and the active one the cluster's too.
  - job_name: weft
    scheme: https
    # Prometheus 2.42 gives 'type' no default in a discovery's settings.
    authorization: &token {type: Bearer, credentials_file: weft.token}
    tls_config: &tls {ca_file: ca.pem}
    static_configs:
      - targets: ["10.0.0.1:7700", "10.0.0.2:7700", "10.0.0.3:7700"]

  # Each instance that has a port named 'metrics'. The token is for the ResourceManagers alone:
  # on the job itself, it would be sent to every user's instances.
  - job_name: weft-services
    # An instance that sends more fails its scrape, so that no user can fill Prometheus.
    sample_limit: 10000
    body_size_limit: 10MB
    follow_redirects: false
    # Any ResourceManager answers, and Prometheus merges equal targets.
    http_sd_configs:
      - &discovery
        url: https://10.0.0.1:7700/api/v1/prometheus/targets
        refresh_interval: 15s
        authorization: *token
        tls_config: *tls
      - <<: *discovery
        url: https://10.0.0.2:7700/api/v1/prometheus/targets
      - <<: *discovery
        url: https://10.0.0.3:7700/api/v1/prometheus/targets
    # The alerts and the dashboard must not take a user's metric for one of Weft's.
    metric_relabel_configs:
      - {action: drop, source_labels: [__name__], regex: "weft_.*"}
