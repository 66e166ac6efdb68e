# The queues of 'weft dev --demo'. Research fills the cluster, and gives way when production needs room.
scheduler: fair
queues:
  production:
    weight: 3
    guarantee: 50%
    queues:
      services: {guarantee: 40%, preemptible: false}
      reports: {guarantee: 60%}
  research: {guarantee: 20%}
  default: {}
preemption: {grace: 2s}
