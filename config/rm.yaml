# A ResourceManager:  weft start rm --config rm.yaml
# 'weft init' writes one. Only dataDir is required. The other values shown are the defaults.
# Relative paths are resolved against this file's folder.

# The journal, the uploads, and admin.token for the first administrator.
dataDir: /var/lib/weft/rm

# Every daemon of one cluster has the same name.
cluster: weft
id: rm1

# The cluster's secret, made at the first start. Each node needs a copy.
# Whoever reads it can do anything on the cluster.
# keyFile: /var/lib/weft/rm/cluster.key

network:
  # The address to bind. Beyond loopback, firewall memberPort from all but the cluster's hosts.
  host: 127.0.0.1
  # Where the nodes reach this host, if that is not 'host'. Required when 'host' is 0.0.0.0.
  # advertisedHost: 10.0.0.1
  httpPort: 7700 # the API
  busPort: 7701 # the event bus
  memberPort: 7702 # Hazelcast; nodes list this one under 'resourceManagers'
  # The bus's port as the nodes reach it, behind port forwarding.
  # advertisedBusPort: 17701
  # For the API and the buses. Beyond loopback, it is always on.
  tls: false

# A plugin's name, from the jars in the distribution's plugins/ and in $WEFT_HOME/plugins.
scheduler: fifo

# A node that is silent for this long is lost, and its tasks run elsewhere.
nodeTimeout: 10s
# After a start or a pause, the nodes get this much longer to find the ResourceManager again.
restartGrace: 30s
# An app fails once its master has failed this often. Losing its node does not count.
masterAttempts: 3

# Further submits are refused.
maxLiveApps: 10000
# Those that ended longest ago are forgotten.
keepFinishedApps: 1000
# The largest file that a job may ship.
maxUpload: 1GiB
