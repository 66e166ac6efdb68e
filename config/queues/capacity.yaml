# Queues that each own a part of the cluster, and lend what they do not use:  weft queues apply capacity.yaml
# 'preemption', 'locality', 'users' and 'maxRunningAppsPerUser' are as in fair.yaml.
scheduler: capacity

queues:
  production:
    guarantee: 60%
    priority: 1
    submit: {groups: [ops]}
  research:
    guarantee: 30%
    maximum: 50%
    # Users who wait get even parts, of at least a quarter each.
    userMinimum: 25%
    order: fair
  # With no guarantee, it has a weight of 1 in what the others leave.
  personal:
    # The queues that are made below it on demand.
    create: {maxRunningApps: 3}

# For apps that name no queue. The first that matches counts.
mappings:
  - {group: ops, queue: production}
  - {queue: personal.%user}
