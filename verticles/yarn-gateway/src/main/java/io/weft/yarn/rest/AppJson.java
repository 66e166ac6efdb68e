package io.weft.yarn.rest;

import static java.util.Objects.requireNonNullElse;

import io.weft.api.Container;
import io.weft.api.Resources;
import io.weft.protocol.report.AppReport;
import io.weft.yarn.cluster.QueueShares;
import io.weft.yarn.cluster.YarnApp;
import io.weft.yarn.cluster.YarnCluster;
import io.weft.yarn.cluster.YarnNode;
import io.weft.yarn.cluster.YarnRecords;
import io.weft.yarn.master.Asks;
import io.weft.yarn.master.Completion;
import java.util.List;
import java.util.stream.Stream;
import org.apache.hadoop.yarn.api.records.Resource;
import org.jspecify.annotations.Nullable;

/** Writes apps, their attempts and their containers as YARN's JSON. */
final class AppJson {
  private AppJson() {}

  static Json of(YarnApp app, Resources cluster) {
    AppReport report = app.report();
    YarnApp.Totals totals = app.totals();
    YarnNode node = app.masterNode();
    Json json =
        Json.of("id", app.id().toString())
            .with("user", report.user())
            .with("name", report.name())
            .with("queue", report.queue())
            .with("state", app.state())
            .with("finalStatus", app.finalStatus())
            .with("progress", 100 * app.progress())
            .with(
                "trackingUI",
                app.isOver()
                    ? "History"
                    : app.registration().isPresent() ? "ApplicationMaster" : "UNASSIGNED")
            .with("trackingUrl", app.trackingUrl())
            .with("diagnostics", app.diagnostics())
            .with("clusterId", app.id().getClusterTimestamp())
            .with("applicationType", app.type())
            .with("applicationTags", String.join(",", app.tags()))
            .with("priority", report.priority())
            .with("startedTime", report.submittedAtMillis())
            .with("launchTime", app.launchedAtMillis())
            .with("finishedTime", app.finishedAtMillis())
            .with("elapsedTime", elapsed(report.submittedAtMillis(), report.finishedAtMillis()));
    if (node != null) {
      json.with("amContainerLogs", app.logUrl(app.masters().get(app.masters().size() - 1)))
          .with("amHostHttpAddress", node.httpAddress())
          .with("masterNodeId", node.id().toString());
    }
    json.with("allocatedMB", "allocatedVCores", report.allocated())
        .withZeros("reservedMB", "reservedVCores")
        .with("runningContainers", report.tasks().live());
    if (report.state().isFinal()) {
      Stream.of(
              "allocatedMB", "allocatedVCores", "reservedMB", "reservedVCores", "runningContainers")
          .forEach(name -> json.with(name, -1));
    }
    return json.with("memorySeconds", totals.memorySeconds())
        .with("vcoreSeconds", totals.vcoreSeconds())
        .with("clusterUsagePercentage", 100 * QueueShares.fraction(report.allocated(), cluster))
        .with("resourceSecondsMap", Json.entries(totals.memorySeconds(), totals.vcoreSeconds()))
        .with("preemptedResourceMB", "preemptedResourceVCores", totals.preempted())
        .with("numNonAMContainerPreempted", totals.preemptedWorkers())
        .with("numAMContainerPreempted", totals.preemptedMasters())
        .with("preemptedMemorySeconds", totals.preemptedMemorySeconds())
        .with("preemptedVcoreSeconds", totals.preemptedVcoreSeconds())
        .with("logAggregationStatus", "DISABLED")
        .with("unmanagedApplication", false)
        .with("amNodeLabelExpression", "")
        .with(
            "timeouts",
            Json.of(
                "timeout",
                List.of(
                    Json.of("type", "LIFETIME")
                        .with("expiryTime", "UNLIMITED")
                        .with("remainingTimeInSeconds", -1))));
  }

  static Json attempt(YarnApp app, YarnCluster.ContainerOnNode placed) {
    Container master = placed.container();
    YarnNode node = placed.node();
    return Json.of("id", Asks.attemptOf(master))
        .with("startTime", master.grantedAtMillis())
        .with("finishedTime", requireNonNullElse(master.endedAtMillis(), 0L))
        .with("containerId", YarnRecords.idOf(app.id(), master).toString())
        .with("nodeHttpAddress", node == null ? "" : node.httpAddress())
        .with("nodeId", node == null ? "" : node.id().toString())
        .with("logsLink", app.logUrl(master))
        .with("blacklistedNodes", "")
        .with("nodesBlacklistedBySystem", "")
        .with(
            "appAttemptId", YarnRecords.idOf(app.id(), master).getApplicationAttemptId().toString())
        .with("exportPorts", "null")
        .with("appAttemptState", app.stateOf(master));
  }

  static Json container(YarnApp app, YarnCluster.ContainerOnNode placed) {
    Container container = placed.container();
    YarnNode node = placed.node();
    String nodeId = node == null ? "" : node.id().toString();
    Resource size = YarnRecords.of(container.resources());
    return Json.of("containerId", YarnRecords.idOf(app.id(), container).toString())
        .with("allocatedMB", "allocatedVCores", container.resources())
        .with("assignedNodeId", nodeId)
        .with("priority", Asks.priorityOf(container))
        .with("startedTime", container.grantedAtMillis())
        .with("finishedTime", requireNonNullElse(container.endedAtMillis(), 0L))
        .with("elapsedTime", elapsed(container.grantedAtMillis(), container.endedAtMillis()))
        .with("logUrl", app.logUrl(container))
        .with(
            "containerExitStatus", container.exit() == null ? 0 : Completion.of(container).status())
        .with("containerState", container.exit() == null ? "RUNNING" : "COMPLETE")
        .with("nodeHttpAddress", node == null ? "" : node.report().url())
        .with("nodeId", nodeId)
        .with("allocatedResources", Json.entries(size.getMemorySize(), size.getVirtualCores()))
        .with("exposedPorts", "");
  }

  private static long elapsed(long fromMillis, @Nullable Long toMillis) {
    return requireNonNullElse(toMillis, System.currentTimeMillis()) - fromMillis;
  }
}
