# A NodeManager:  weft start nm --config nm.yaml
# 'weft init' writes one. dataDir and the key are required; the other values shown are the defaults.
# Relative paths are resolved against this file's folder.

# Unique in the cluster. By default, the host's name.
id: node1
# Working directories, logs, cached files, and what a restart needs to adopt the containers.
dataDir: /var/lib/weft/nm
# A copy of the ResourceManager's cluster.key. Or give its content, as 'key'.
keyFile: /etc/weft/cluster.key
# key: weft-key-1:...

cluster: weft
# The host and memberPort of each ResourceManager and witness. The node learns the others from any that is up.
# With IPv6, as "[fd00::1]:7702".
resourceManagers: ["127.0.0.1:7702"]
# Keeps the apps that need a higher feature level off this node. The default is the highest that this version has.
# maxFeatureLevel: 2

network:
  # The address to bind. By default, the one by which this host reaches the ResourceManager.
  host: 127.0.0.1
  # Where the ResourceManager reaches this host, if that is not 'host'.
  # Required when 'host' is 0.0.0.0.
  # advertisedHost: 10.0.0.2
  # 0 picks a free port, and for httpPort the same one after a restart. Fix them for a firewall.
  httpPort: 0 # serves logs and 'weft bus' to the ResourceManager, and shared files to containers
  busPort: 0
  memberPort: 0 # not used, since only ResourceManagers have one
  # The bus's port as the ResourceManager reaches it, behind port forwarding.
  # advertisedBusPort: 17701
  # The same as the ResourceManager's. Beyond loopback, it is always on.
  tls: false
  # The daemon renews its HTTP server's certificate after a third of this.
  certificateLife: 90d

# What the node offers. By default, all the host's cpus, and its memory less a tenth or 1 GiB,
# whichever is smaller.
# memory: 16GiB
# cpus: 8
# Anything else that tasks may ask for by count.
# resources: {licence: 2}
# The same for what is handed out by id: a count, for the ids from 0 on, or a list.
# devices: {gpu: 2, fpga: [left, right]}

# Shown by 'weft nodes'.
rack: default
labels: []

# The JDKs for services that ask for a newer 'java' than the NodeManager's own. Each entry is a JDK,
# or a folder of them. They are looked for when the NodeManager starts.
jdks: [/usr/lib/jvm]

containers:
  # Without cgroups, only memory is limited, by polling each container's processes.
  cgroups: true
  # The group beneath which containers are made, written as in /proc/self/cgroup. It must exist.
  # By default, $WEFT_CGROUP_BASE, which the shipped units set, or the NodeManager's own.
  # Under systemd it must be a delegated unit's, and not the NodeManager's unit.
  # cgroupBase: /system.slice/weft-containers.service
  # Give each container its own processes, /tmp and devices, and hide the daemons' files from it.
  # This needs bubblewrap. WEFT_SANDBOX=off changes the default.
  sandbox: true
  # Further files and folders that no container may see.
  hide: []
  # What every container sees although a sandbox or an image lacks it.
  # hostPaths: [/dev/fuse, /srv/datasets]
  # The files that come with a device. The default is NVIDIA's for 'gpu', and for others /dev/ID or /dev/KINDID.
  # deviceFiles: {gpu: [/dev/kfd, "/dev/dri/{id}"]}
  # Hold every container to its cpus. Otherwise they are a weight, unless the job asks for a cap.
  cpuCap: false
  # Processes and threads in one container.
  maxProcesses: 4096
  # The time between SIGTERM and SIGKILL, for tasks and for instances that do not work.
  stopGrace: 5s
  # For services' named ports, and for their event buses.
  ports: 20000-29999
  # Of each of a container's two logs, at most this much of its end is kept.
  maxLog: 256MiB
  # Keep JVMs started for verticles like the last ones here, as many as have their limits fit in
  # this. It is taken from the memory that the node offers.
  spareJvmMemory: 0
  # The limit of the proxy, which runs here while a service is exposed or used. It is not taken from
  # the memory that the node offers.
  proxyMemory: 256MiB

# Whom containers run as. A NodeManager that is not root runs them all as its own user.
users:
  # 'submitter', or one account for all. With 'root', any user can read the cluster's key.
  runAs: submitter
  # A submitter's account below this uid counts as none. 0 lets the user 'root' be root.
  minUid: 1000
  # For submitters without an account. By default each gets a uid of their own, which has no name.
  # Those who share an account can read each other's files.
  # fallback: nobody
  # Whose work a node takes if it is not root and has no sandbox: one user's name, or 'everyone'.
  # Their containers can read the cluster's key. By default, the name of the NodeManager's account.
  # withoutSandbox: alice

files:
  # Beyond this, the user who holds the most loses their least recently used files and archives.
  maxCache: 10GiB
  # The largest file from a URL, and the most that one archive may unpack to.
  maxSize: 10GiB

health:
  # With less in dataDir, or if that cannot be written, the node is unhealthy. To make room, it
  # empties its cache, and then kills the largest container of the user who holds the most.
  minFreeDisk: 256MiB
  # So it is while this exits with another code than 0, prints a line that begins with ERROR, or times out.
  # script: [/etc/weft/check.sh]
  every: 30s
  timeout: 30s
  # An unhealthy node gets no new work. With 'evict', what it runs is stopped too, and runs elsewhere.
  whenUnhealthy: keep

# The settings of node services from the plugins, by name. With 'yarn: {}' the node runs YARN's containers.
# nodeServices: {my-service: {port: 9000}}
