# Set PROMETHEUS_URL in Grafana's environment, or write the address here.
apiVersion: 1
datasources:
  - name: Prometheus for steady
    uid: steady-prometheus
    type: prometheus
    access: proxy
    url: $PROMETHEUS_URL
    jsonData:
      # The scrape interval, from which Grafana derives $__rate_interval.
      timeInterval: 30s
