apiVersion: 1
providers:
  - name: twin-runtime
    type: file
    options:
      path: /etc/grafana/provisioning/dashboards
