# A NodeManager:  weft start nm --config nm.yaml
# 'weft init' writes one. dataDir and the key are required; the other values shown are the defaults.
# Relative paths are resolved against this file's folder.

# Unique in the cluster. By default, the host's name.
id: node1
# Working directories, logs, cached files, and what a restart needs to adopt the containers.
dataDir: /var/lib/weft/nm
# A copy of the ResourceManager's cluster.key. Or give its content, as 'key'.
keyFile: /etc/weft/cluster.key

cluster: weft
# The host and memberPort of each ResourceManager and witness.
resourceManagers: ["127.0.0.1:7702"]

network:
  # The address to bind. By default, the one by which this host reaches the ResourceManager.
  host: 127.0.0.1
  # Where the ResourceManager reaches this host, if that is not 'host'.
  # Required when 'host' is 0.0.0.0.
  # advertisedHost: 10.0.0.2
  # 0 picks a free port. Fix them for a firewall.
  httpPort: 0 # serves logs and 'weft bus' to the ResourceManager
  busPort: 0
  memberPort: 0
  # The bus's port as the ResourceManager reaches it, behind port forwarding.
  # advertisedBusPort: 17701
  # The same as the ResourceManager's. Beyond loopback, it is always on.
  tls: false

# What the node offers. By default, all the host's cpus, and its memory less a tenth or 1 GiB,
# whichever is smaller.
# memory: 16GiB
# cpus: 8
# Anything else that tasks may ask for by count.
# resources: {gpu: 2}

# Shown by 'weft nodes'.
rack: default
labels: []

containers:
  # Without cgroups, only memory is limited, by polling each container's processes.
  cgroups: true
  # The group beneath which containers are made, written as in /proc/self/cgroup. It must exist.
  # By default, the NodeManager's own.
  # cgroupBase: /weft.slice
  # Hold every container to its cpus. Otherwise they are a weight, unless the job asks for a cap.
  cpuCap: false
  # Processes and threads in one container.
  maxProcesses: 4096
  # The time between SIGTERM and SIGKILL, for tasks and for instances that do not work.
  stopGrace: 5s
  # For services' named ports, and for their event buses.
  ports: 20000-29999

# How long a log is kept after its last write, once its container has ended.
keepLogs: 7d
# Shipped files are cached by hash. Beyond this, the least recently used go.
maxCache: 10GiB
