apiVersion: 1
providers:
  - name: steady
    folder: steady
    type: file
    options:
      path: /etc/grafana/dashboards
