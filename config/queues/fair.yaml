# Queues that share the cluster by weight:  weft queues apply fair.yaml
# Every key is optional. Outside 'queues', 'users' and 'placement', the values shown are the defaults.
scheduler: fair

queues:
  production:
    weight: 3
    # What it gets first, by preemption if need be. A percentage is of its parent.
    guarantee: 40%
    submit: {groups: [ops]}
    queues:
      services: {preemptible: false}
      etl: {order: fifo, maxRunningApps: 5}
  research:
    maximum: {memory: 50%, gpu: 2}
  # It holds a queue for each user, made on demand.
  adhoc: {queues: {}}

# The first rule that finds a queue places the app.
placement:
  - {rule: specified, create: false}
  - {rule: nestedUserQueue, under: {rule: default, queue: adhoc}}

# drf, fair (by memory alone) or fifo.
order: drf

# Or 'preemption: false'.
preemption:
  grace: 10s
  guaranteeTimeout: 0s
  # fairShareTimeout: 1m
  fairShareThreshold: 50%

locality: {nodeDelay: 1s, rackDelay: 1s}

# maxRunningAppsPerUser: 20
users:
  nightly: {maxRunningApps: 50}
