# compose.yaml mounts this in place of home/target.yml.
- targets: [steady:9484]
  labels: {job: steady, instance: home}
