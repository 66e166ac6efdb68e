package io.weft.yarn.cluster;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.weft.api.AppState;
import io.weft.api.Container;
import io.weft.api.ExitCause;
import io.weft.api.Outcome;
import io.weft.api.Resources;
import io.weft.api.Sizes;
import io.weft.protocol.report.AppReport;
import io.weft.yarn.master.Asks;
import io.weft.yarn.master.YarnCheckpoint;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.apache.hadoop.yarn.api.records.ApplicationId;
import org.apache.hadoop.yarn.api.records.FinalApplicationStatus;
import org.apache.hadoop.yarn.api.records.YarnApplicationAttemptState;
import org.apache.hadoop.yarn.api.records.YarnApplicationState;
import org.jspecify.annotations.Nullable;

/**
 * A snapshot of a YARN app.
 *
 * @param masters the AM containers of the application attempts, oldest first
 * @param masterNode the node of the latest AM container
 * @param checkpoint the state of the app's Weft master, while the app has one
 * @param page the URL of the app's page in Weft
 */
public record YarnApp(
    ApplicationId id,
    AppReport report,
    String type,
    Set<String> tags,
    List<Container> masters,
    @Nullable YarnNode masterNode,
    @Nullable YarnCheckpoint checkpoint,
    Totals totals,
    String page) {
  /** What all the app's containers have held, in MiB-seconds and vcore-seconds. */
  public record Totals(
      long memorySeconds,
      long vcoreSeconds,
      Resources preempted,
      int preemptedWorkers,
      int preemptedMasters,
      long preemptedMemorySeconds,
      long preemptedVcoreSeconds) {
    static Totals of(List<Container> all, long nowMillis) {
      List<Container> preempted =
          all.stream().filter(each -> each.stopCause() == ExitCause.PREEMPTED).toList();
      int masters = (int) preempted.stream().filter(Asks::isMaster).count();
      return new Totals(
          seconds(all, Resources.MEMORY, nowMillis) / Sizes.MIB,
          seconds(all, Resources.CPUS, nowMillis) / 1000,
          preempted.stream().map(Container::resources).reduce(Resources.NONE, Resources::plus),
          preempted.size() - masters,
          masters,
          seconds(preempted, Resources.MEMORY, nowMillis) / Sizes.MIB,
          seconds(preempted, Resources.CPUS, nowMillis) / 1000);
    }

    private static long seconds(List<Container> containers, String resource, long nowMillis) {
      return (long)
          containers.stream()
              .mapToDouble(
                  each ->
                      (requireNonNullElse(each.endedAtMillis(), nowMillis) - each.grantedAtMillis())
                          / 1000.0
                          * each.resources().amount(resource))
              .sum();
    }
  }

  public YarnApplicationState state() {
    if (reportedOutcome().isPresent()) {
      return YarnApplicationState.FINISHED;
    }
    return switch (report.state()) {
      case KILLED -> YarnApplicationState.KILLED;
      case FAILED, SUCCEEDED -> YarnApplicationState.FAILED;
      case PENDING, RUNNING ->
          registration().isPresent() ? YarnApplicationState.RUNNING : YarnApplicationState.ACCEPTED;
    };
  }

  public FinalApplicationStatus finalStatus() {
    return reportedOutcome()
        .map(FinalStatuses::statusOf)
        .orElse(
            switch (report.state()) {
              case KILLED -> FinalApplicationStatus.KILLED;
              case FAILED -> FinalApplicationStatus.FAILED;
              default -> FinalApplicationStatus.UNDEFINED;
            });
  }

  public boolean isOver() {
    return finalStatus() != FinalApplicationStatus.UNDEFINED;
  }

  public String diagnostics() {
    return reportedOutcome()
        .map(FinalStatuses::diagnosticsOf)
        .orElse(report.state().isFinal() || registration().isEmpty() ? report.message() : "");
  }

  public float progress() {
    return reportedOutcome().isPresent() || report.state() == AppState.KILLED
        ? 1
        : report.progress() == null ? 0 : (float) report.progress().fraction();
  }

  /** The registration of the current AM, if it has registered and the app is live. */
  public Optional<YarnCheckpoint.Registration> registration() {
    return Optional.ofNullable(checkpoint)
        .filter(known -> !report.state().isFinal())
        .map(YarnCheckpoint::presence);
  }

  /** The AM's own page while the AM serves one, and otherwise the app's page in Weft. */
  public String trackingUrl() {
    return registration()
        .map(YarnCheckpoint.Registration::trackingUrl)
        .filter(url -> !isOver() && !url.isBlank())
        .orElse(page);
  }

  public int attempt() {
    return checkpoint != null
        ? checkpoint.attempt()
        : masters.isEmpty() ? 1 : Asks.attemptOf(masters.get(masters.size() - 1));
  }

  /** The URL at which Weft shows a container's log. */
  public String logUrl(Container container) {
    return page + "?log=" + container.id();
  }

  public long launchedAtMillis() {
    return masters.isEmpty() ? 0 : masters.get(0).grantedAtMillis();
  }

  public long finishedAtMillis() {
    return requireNonNullElse(
        report.finishedAtMillis(), isOver() ? System.currentTimeMillis() : 0L);
  }

  public YarnApplicationAttemptState stateOf(Container master) {
    if (Asks.attemptOf(master) < attempt()) {
      return YarnApplicationAttemptState.FAILED;
    }
    return state() == YarnApplicationState.ACCEPTED
        ? YarnApplicationAttemptState.LAUNCHED
        : YarnApplicationAttemptState.valueOf(state().name());
  }

  /** The outcome that the AM reported when it unregistered. */
  private Optional<Outcome> reportedOutcome() {
    if (report.state().isFinal()) {
      return Optional.of(
              new Outcome(report.state(), requireNonNull(report.exitCode()), report.message()))
          .filter(FinalStatuses::isReportedByMaster);
    }
    return Optional.ofNullable(checkpoint).map(YarnCheckpoint::verdict);
  }
}
