package io.weft.yarn.rest;

import io.weft.api.Resources;
import io.weft.api.Sizes;
import io.weft.protocol.report.NodeReport;
import io.weft.protocol.report.QueueReport;
import io.weft.yarn.cluster.QueueShares;
import io.weft.yarn.cluster.YarnApp;
import io.weft.yarn.cluster.YarnCluster;
import io.weft.yarn.cluster.YarnNode;
import java.util.List;
import java.util.function.ToLongFunction;
import org.apache.hadoop.util.VersionInfo;
import org.apache.hadoop.yarn.api.records.NodeState;
import org.apache.hadoop.yarn.api.records.YarnApplicationState;

/** Writes the cluster, its nodes and its queues as YARN's JSON. */
record ClusterJson(YarnCluster cluster) {
  Json info() {
    String version = "Weft " + YarnCluster.class.getPackage().getImplementationVersion();
    return Json.of("id", cluster.startedAtMillis())
        .with("startedOn", cluster.startedAtMillis())
        .with("state", "STARTED")
        .with("haState", "ACTIVE")
        .with("rmStateStoreName", "Weft's journal")
        .with("resourceManagerVersion", VersionInfo.getVersion())
        .with("resourceManagerBuildVersion", version)
        .with("hadoopVersion", VersionInfo.getVersion())
        .with("hadoopBuildVersion", VersionInfo.getBuildVersion())
        .with("hadoopVersionBuiltOn", VersionInfo.getDate());
  }

  Json metrics() {
    List<YarnNode> nodes = cluster.nodes();
    List<YarnApp> apps = cluster.apps();
    ToLongFunction<YarnApplicationState> appsIn =
        state -> apps.stream().filter(app -> app.state() == state).count();
    ToLongFunction<NodeState> nodesIn =
        state -> nodes.stream().filter(node -> node.state() == state).count();
    Resources total = YarnCluster.capacityOf(nodes);
    Resources allocated =
        nodes.stream()
            .map(node -> node.report().allocated())
            .reduce(Resources.NONE, Resources::plus);
    Resources used =
        nodes.stream().map(node -> node.report().used()).reduce(Resources.NONE, Resources::plus);
    int containers = nodes.stream().mapToInt(node -> node.report().containers()).sum();
    return Json.of("appsSubmitted", apps.size())
        .with("appsCompleted", appsIn.applyAsLong(YarnApplicationState.FINISHED))
        .with("appsPending", appsIn.applyAsLong(YarnApplicationState.ACCEPTED))
        .with("appsRunning", appsIn.applyAsLong(YarnApplicationState.RUNNING))
        .with("appsFailed", appsIn.applyAsLong(YarnApplicationState.FAILED))
        .with("appsKilled", appsIn.applyAsLong(YarnApplicationState.KILLED))
        .with("availableMB", "availableVirtualCores", total.minus(allocated))
        .with("allocatedMB", "allocatedVirtualCores", allocated)
        .with("pendingMB", "pendingVirtualCores", cluster.queues().get(0).waiting())
        .with("totalMB", "totalVirtualCores", total)
        .with("utilizedMB", "utilizedVirtualCores", used)
        .with("utilizedMBPercent", (int) (100 * QueueShares.fraction(used, total)))
        .with(
            "utilizedVirtualCoresPercent", 100 * used.milliCpus() / Math.max(1, total.milliCpus()))
        .with("containersAllocated", containers)
        .with(
            "containersPending",
            apps.stream().mapToLong(app -> app.report().tasks().waiting()).sum())
        .with("totalNodes", nodes.size())
        .with("lostNodes", nodesIn.applyAsLong(NodeState.LOST))
        .with("unhealthyNodes", nodesIn.applyAsLong(NodeState.UNHEALTHY))
        .with("decommissioningNodes", nodesIn.applyAsLong(NodeState.DECOMMISSIONING))
        .with("decommissionedNodes", nodesIn.applyAsLong(NodeState.DECOMMISSIONED))
        .with("activeNodes", nodesIn.applyAsLong(NodeState.RUNNING))
        .withZeros(
            "reservedMB",
            "reservedVirtualCores",
            "containersReserved",
            "rebootedNodes",
            "shutdownNodes")
        .with("totalUsedResourcesAcrossPartition", Json.of(allocated))
        .with("totalClusterResourcesAcrossPartition", Json.of(total))
        .with("totalReservedResourcesAcrossPartition", Json.of(Resources.NONE))
        .with("totalAllocatedContainersAcrossPartition", containers)
        .with("crossPartitionMetricsAvailable", true);
  }

  static Json of(YarnNode node) {
    NodeReport report = node.report();
    Resources free = report.capacity().minus(report.allocated());
    return Json.of("rack", node.rack())
        .with("state", node.state())
        .with("id", node.id().toString())
        .with("nodeHostName", node.id().getHost())
        .with("nodeHTTPAddress", node.httpAddress())
        .with("lastHealthUpdate", System.currentTimeMillis())
        .with("version", VersionInfo.getVersion())
        .with("healthReport", report.reason())
        .with("numContainers", report.containers())
        .with("usedMemoryMB", "usedVirtualCores", report.allocated())
        .with("availMemoryMB", "availableVirtualCores", free)
        .with("memUtilization", 100 * QueueShares.fraction(report.used(), report.capacity()))
        .with("cpuUtilization", 100 * report.used().cpus() / report.capacity().cpus())
        .withZeros(
            "numRunningOpportContainers",
            "usedMemoryOpportGB",
            "usedVirtualCoresOpport",
            "numQueuedContainers")
        .with("nodeLabels", node.labels().isEmpty() ? null : node.labels())
        .with("allocationTags", new Json())
        .with(
            "resourceUtilization",
            Json.of("aggregatedContainersPhysicalMemoryMB", report.used().memoryBytes() / Sizes.MIB)
                .with("containersCPUUsage", report.used().cpus()))
        .with("usedResource", Json.of(report.allocated()))
        .with("availableResource", Json.of(free))
        .with("nodeAttributesInfo", new Json())
        .with("totalResource", Json.of(report.capacity()));
  }

  /** Every scheduler plugin but {@code capacity} is shown in the Fair Scheduler's form. */
  Json scheduler() {
    List<QueueReport> queues = cluster.queues();
    QueueShares root =
        new QueueShares(queues.get(0), queues, YarnCluster.capacityOf(cluster.nodes()));
    return cluster.scheduler().equals("capacity")
        ? capacity(root).with("type", "capacityScheduler")
        : Json.of("type", "fairScheduler").with("rootQueue", fair(root));
  }

  private static Json fair(QueueShares shares) {
    QueueReport queue = shares.queue();
    List<Json> children = shares.children().stream().map(ClusterJson::fair).toList();
    Json json =
        new Json()
            .with("type", children.isEmpty() ? "fairSchedulerLeafQueueInfo" : null)
            .with("minResources", Json.of(queue.guarantee()))
            .with("maxResources", Json.of(shares.ceiling()))
            .with("usedResources", Json.of(queue.allocated()))
            .with("demandResources", Json.of(queue.allocated().plus(queue.waiting())))
            .with("fairResources", Json.of(queue.fairShare()))
            .with("clusterResources", Json.of(shares.cluster()))
            .with("reservedResources", Json.of(Resources.NONE))
            .with("queueName", queue.name());
    return children.isEmpty()
        ? json.with("numPendingApps", queue.apps() - queue.runningApps())
            .with("numActiveApps", queue.runningApps())
        : json.with("childQueues", Json.of("queue", children));
  }

  private static Json capacity(QueueShares shares) {
    QueueReport queue = shares.queue();
    List<Json> children = shares.children().stream().map(ClusterJson::capacity).toList();
    Json json =
        new Json()
            .with("type", children.isEmpty() ? "capacitySchedulerLeafQueueInfo" : null)
            .with("queueName", shares.lastName())
            .with("queuePath", queue.name())
            .with("capacity", 100 * shares.capacity())
            .with("usedCapacity", 100 * shares.used())
            .with("maxCapacity", 100 * shares.maximum())
            .with(
                "absoluteCapacity",
                100 * QueueShares.fraction(shares.guarantee(), shares.cluster()))
            .with(
                "absoluteMaxCapacity",
                100 * QueueShares.fraction(shares.ceiling(), shares.cluster()))
            .with(
                "absoluteUsedCapacity",
                100 * QueueShares.fraction(queue.allocated(), shares.cluster()))
            .with("numApplications", queue.apps())
            .with("resourcesUsed", Json.of(queue.allocated()))
            .with("queueType", children.isEmpty() ? "leaf" : "parent");
    return children.isEmpty()
        ? json.with("numActiveApplications", queue.runningApps())
            .with("numPendingApplications", queue.apps() - queue.runningApps())
        : json.with("queues", Json.of("queue", children));
  }
}
