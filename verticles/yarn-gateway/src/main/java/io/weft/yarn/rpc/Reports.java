package io.weft.yarn.rpc;

import static java.util.Objects.requireNonNullElse;

import io.weft.api.Container;
import io.weft.api.Resources;
import io.weft.protocol.report.AppReport;
import io.weft.protocol.report.QueueReport;
import io.weft.yarn.cluster.QueueShares;
import io.weft.yarn.cluster.YarnApp;
import io.weft.yarn.cluster.YarnCluster;
import io.weft.yarn.cluster.YarnNode;
import io.weft.yarn.cluster.YarnRecords;
import io.weft.yarn.master.Asks;
import io.weft.yarn.master.Completion;
import io.weft.yarn.master.YarnCheckpoint;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import org.apache.hadoop.yarn.api.records.ApplicationAttemptId;
import org.apache.hadoop.yarn.api.records.ApplicationAttemptReport;
import org.apache.hadoop.yarn.api.records.ApplicationReport;
import org.apache.hadoop.yarn.api.records.ApplicationResourceUsageReport;
import org.apache.hadoop.yarn.api.records.ApplicationTimeout;
import org.apache.hadoop.yarn.api.records.ApplicationTimeoutType;
import org.apache.hadoop.yarn.api.records.ContainerReport;
import org.apache.hadoop.yarn.api.records.ContainerState;
import org.apache.hadoop.yarn.api.records.LogAggregationStatus;
import org.apache.hadoop.yarn.api.records.NodeId;
import org.apache.hadoop.yarn.api.records.Priority;
import org.apache.hadoop.yarn.api.records.QueueInfo;
import org.apache.hadoop.yarn.api.records.QueueState;
import org.apache.hadoop.yarn.api.records.Resource;
import org.apache.hadoop.yarn.util.Records;

/** Makes the records with which YARN's client protocol answers. */
final class Reports {
  private Reports() {}

  static ApplicationReport of(YarnApp app) {
    AppReport report = app.report();
    YarnApp.Totals totals = app.totals();
    Resource none = YarnRecords.of(Resources.NONE);
    ApplicationResourceUsageReport usage =
        ApplicationResourceUsageReport.newInstance(
            (int) report.tasks().live(),
            0,
            YarnRecords.of(report.allocated()),
            none,
            YarnRecords.of(report.allocated()),
            seconds(totals.memorySeconds(), totals.vcoreSeconds()),
            0,
            0,
            seconds(totals.preemptedMemorySeconds(), totals.preemptedVcoreSeconds()));
    ApplicationReport record =
        ApplicationReport.newInstance(
            app.id(),
            ApplicationAttemptId.newInstance(app.id(), app.attempt()),
            report.user(),
            report.queue(),
            report.name(),
            hostOf(app),
            portOf(app),
            null,
            app.state(),
            app.diagnostics(),
            app.trackingUrl(),
            report.submittedAtMillis(),
            app.launchedAtMillis(),
            app.finishedAtMillis(),
            app.finalStatus(),
            usage,
            app.trackingUrl(),
            app.progress(),
            app.type(),
            null);
    record.setApplicationTags(app.tags());
    record.setPriority(Priority.newInstance(report.priority()));
    record.setLogAggregationStatus(LogAggregationStatus.DISABLED);
    record.setAppNodeLabelExpression("<Not set>");
    record.setAmNodeLabelExpression("<DEFAULT_PARTITION>");
    record.setApplicationTimeouts(
        Map.of(
            ApplicationTimeoutType.LIFETIME,
            ApplicationTimeout.newInstance(ApplicationTimeoutType.LIFETIME, "UNLIMITED", -1)));
    return record;
  }

  static ApplicationAttemptReport of(YarnApp app, Container master) {
    boolean current = Asks.attemptOf(master) == app.attempt();
    return ApplicationAttemptReport.newInstance(
        ApplicationAttemptId.newInstance(app.id(), Asks.attemptOf(master)),
        current ? hostOf(app) : "N/A",
        current ? portOf(app) : -1,
        app.trackingUrl(),
        app.trackingUrl(),
        master.exit() == null ? "" : master.exit().message(),
        app.stateOf(master),
        YarnRecords.idOf(app.id(), master),
        master.grantedAtMillis(),
        requireNonNullElse(master.endedAtMillis(), 0L));
  }

  static ContainerReport of(YarnApp app, YarnCluster.ContainerOnNode placed) {
    Container container = placed.container();
    Completion end = container.exit() == null ? null : Completion.of(container);
    YarnNode node = placed.node();
    return ContainerReport.newInstance(
        YarnRecords.idOf(app.id(), container),
        YarnRecords.of(container.resources()),
        node == null ? NodeId.newInstance(container.node(), 0) : node.id(),
        Priority.newInstance(Asks.priorityOf(container)),
        container.grantedAtMillis(),
        requireNonNullElse(container.endedAtMillis(), 0L),
        end == null ? "" : end.diagnostics(),
        app.logUrl(container),
        end == null ? 0 : end.status(),
        end == null ? ContainerState.RUNNING : ContainerState.COMPLETE,
        node == null ? "" : node.report().url());
  }

  /**
   * A queue's capacities are fractions of its parent's memory. Hadoop's CLI prints one of two
   * forms, depending on the scheduler's type.
   */
  static QueueInfo of(QueueShares shares, String scheduler) {
    QueueReport queue = shares.queue();
    QueueInfo info = Records.newRecord(QueueInfo.class);
    boolean capacity = scheduler.equals("capacity");
    info.setSchedulerType(capacity ? "CapacityScheduler" : "FairScheduler");
    info.setQueueName(capacity ? shares.lastName() : queue.name());
    info.setQueuePath(queue.name());
    info.setQueueState(QueueState.RUNNING);
    info.setCapacity(shares.capacity());
    info.setCurrentCapacity(shares.used());
    info.setMaximumCapacity(shares.maximum());
    info.setWeight(capacity ? -1 : (float) queue.weight());
    info.setMaxParallelApps(Integer.MAX_VALUE);
    info.setAccessibleNodeLabels(Set.of("*"));
    info.setMinResourceMemory(YarnRecords.of(queue.guarantee()).getMemorySize());
    info.setMinResourceVCore(YarnRecords.of(queue.guarantee()).getVirtualCores());
    info.setMaxResourceMemory(YarnRecords.of(shares.ceiling()).getMemorySize());
    info.setMaxResourceVCore(YarnRecords.of(shares.ceiling()).getVirtualCores());
    info.setSteadyFairShareMemory(YarnRecords.of(queue.fairShare()).getMemorySize());
    info.setSteadyFairShareVCore(YarnRecords.of(queue.fairShare()).getVirtualCores());
    info.setChildQueues(shares.children().stream().map(child -> of(child, scheduler)).toList());
    return info;
  }

  private static String hostOf(YarnApp app) {
    return app.registration().map(YarnCheckpoint.Registration::host).orElse("N/A");
  }

  private static int portOf(YarnApp app) {
    return app.registration().map(YarnCheckpoint.Registration::rpcPort).orElse(-1);
  }

  private static Map<String, Long> seconds(long memory, long vcores) {
    return new HashMap<>(Map.of("memory-mb", memory, "vcores", vcores));
  }
}
