# The rules and dashboards find hubs by job="steady", and show each by its instance.
- targets: [localhost:9484]
  labels: {job: steady, instance: home}
