# A ResourceManager:  weft start rm --config rm.yaml
# A witness:          weft start witness --config rm.yaml
# 'weft init' writes one. Only dataDir is required. The other values shown are the defaults.
# Relative paths are resolved against this file's folder.

# The journal, uploads, logs, the audit log, and admin.token for the first administrator.
dataDir: /var/lib/weft/rm
# With less than this free there, it takes no new apps or files. With less than twice this, 'notify' posts low-disk.
minFreeDisk: 256MiB

# Every daemon of one cluster has the same name.
cluster: weft
# Unique in the cluster. A replacement for a lost host takes that one's id.
id: rm1

# The cluster's secret. Each daemon needs a copy, and a lone ResourceManager makes it at its first start.
# Whoever reads it can do anything on the cluster. Or give its content, as 'key'.
# keyFile: /var/lib/weft/rm/cluster.key
# key: weft-key-1:...
# The journal and backups are encrypted under it, so keep a copy apart from them. Without it they are lost.

# While the key is being changed: the old one, or its content as 'previousKey'. See docs/trust.md.
# What is under it is encrypted anew at the start, and its backups can be restored.
# previousKeyFile: /etc/weft/previous.key
# previousKey: weft-key-1:...

# For takeovers: the host and memberPort of all 3 or 5, this one and any witness included.
# resourceManagers: ["10.0.0.1:7702", "10.0.0.2:7702", "10.0.0.3:7702"]
# How long the active one may be silent. One whose process is gone is replaced sooner.
# Give all the same, and raise it for slow disks or distant hosts.
takeoverTimeout: 1s
# Holds the cluster's feature level back after an upgrade, so that the earlier version can return.
# The default is the highest that this version has. See docs/install.md.
# maxFeatureLevel: 2

network:
  # The address to bind.
  host: 127.0.0.1
  # Where the nodes reach this host, if that is not 'host'. Required when 'host' is 0.0.0.0.
  # advertisedHost: 10.0.0.1
  httpPort: 7700 # the API
  busPort: 7701 # the event bus
  memberPort: 7702 # for the other ResourceManagers; nodes list this one too, under 'resourceManagers'
  # The bus's port as the nodes reach it, behind port forwarding.
  # advertisedBusPort: 17701
  # For the API and the buses. Beyond loopback, it is always on.
  tls: false
  # The daemon renews its HTTP server's certificate after a third of this.
  certificateLife: 90d

# Further names under which clients reach it, as through a proxy. Any other name is refused.
# publicUrls: ["https://weft.example.org"]

# The queues, until 'weft queues apply' puts a file into the journal. See the samples in queues/.
# queues: queues.yaml
# With one of Hadoop's XML files. The default is the yarn-site.xml beside it, if there is one.
# yarnSite: /etc/hadoop/conf/yarn-site.xml
# The plugin, unless the queue file picks one: fair, capacity, fifo, or one from $WEFT_HOME/plugins.
scheduler: fair

# A node that is silent for this long is lost, and its tasks run elsewhere.
nodeTimeout: 10s
# After a start, a takeover or a pause, the nodes get this much longer. So does one that is stopped with SIGTERM.
restartGrace: 30s
# While most nodes are silent at once, none is lost for this long.
massLossGrace: 5m
# An app fails once its master has failed this often. Losing its node does not count.
masterAttempts: 3

# Further submits are refused.
maxLiveApps: 10000
# How much of this daemon's memory the apps of all users may take, ended ones included. See docs/limits.md.
# The default is a fifth of the heap. Give all ResourceManagers the same heap.
# maxState: 400MiB
# Beyond this many, the user who has the most loses their oldest.
keepFinishedApps: 1000
keepFinishedFor: 30d
# The largest file that a job may ship, and the largest zip of one task's outputs.
maxUpload: 1GiB
# The logs of ended containers go with their app, or before that, by age and by their total size.
# Beyond maxLogs, the user who has the most loses their oldest.
keepLogs: 7d
maxLogs: 10GiB

# Webhooks that are told of the cluster's problems. Give all ResourceManagers the same. See docs/alerts.md.
# The events shown are the default, and 'takeover' is the only other. A URL may be {file: PATH} or {env: NAME}.
# notify:
#   - url: https://hooks.example.org/weft
#     on: [node-lost, node-unhealthy, low-disk, no-standby, resolved]

# Serves Hadoop's clients and masters. It needs the YARN add-on.
yarn:
  enabled: false
  clientPort: 8032
  masterPort: 8030
  trustUserNames: false

# For each user. A refusal says when to try again.
users:
  maxPendingApps: 5000
  # The default is half of the cluster's maxState.
  # maxState: 200MiB
  requestsPerSecond: 2000
  uploadPerHour: 20GiB
  # Their uploads, outputs, checkpoints and logs together. By default, a user may hold
  # half of the room that the other users leave on the disk. 'weft storage' shows the figures.
  # maxStorage: 50GiB
