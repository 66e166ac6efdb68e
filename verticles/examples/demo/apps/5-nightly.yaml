name: nightly
queue: production.reports
tasks:
  extract:
    command: [sh, -c, 'echo "reading part $WEFT_INDEX"; sleep $((4 + WEFT_INDEX))']
    count: 6
    memory: 384MiB
    cpus: 0.5
  validate: {command: [sleep, "4"], count: 2, cpus: 0.5, after: [extract]}
  aggregate: {command: [sleep, "6"], count: 3, memory: 512MiB, cpus: 0.5, after: [extract]}
  publish: {command: [sh, -c, "sleep 3; echo published"], after: [validate, aggregate]}
