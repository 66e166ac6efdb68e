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
 * A YARN app as it stood at one moment.
 *
 * @param masters the containers of its attempts, oldest first
 * @param masterNode of the last of those
 * @param memory what its Weft master knows, while it has one
 * @param page where Weft shows it
 */
public record YarnApp(
    ApplicationId id,
    AppReport report,
    String type,
    Set<String> tags,
    List<Container> masters,
    @Nullable YarnNode masterNode,
    @Nullable YarnCheckpoint memory,
    Totals totals,
    String page) {
  /** What all its containers have held, in MiB and cpus for a second. */
  public record Totals(
      long memorySeconds,
      long vcoreSeconds,
      Resources preempted,
      int preemptedWorkers,
      int preemptedMasters,
      long preemptedMemorySeconds,
      long preemptedVcoreSeconds) {
    static Totals of(List<Container> all, long nowMillis) {
      List<Container> lost =
          all.stream().filter(each -> each.stopCause() == ExitCause.PREEMPTED).toList();
      int masters = (int) lost.stream().filter(Asks::isMaster).count();
      return new Totals(
          seconds(all, Resources.MEMORY, nowMillis) / Sizes.MIB,
          seconds(all, Resources.CPUS, nowMillis) / 1000,
          lost.stream().map(Container::resources).reduce(Resources.NONE, Resources::plus),
          lost.size() - masters,
          masters,
          seconds(lost, Resources.MEMORY, nowMillis) / Sizes.MIB,
          seconds(lost, Resources.CPUS, nowMillis) / 1000);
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
    if (verdict().isPresent()) {
      return YarnApplicationState.FINISHED;
    }
    return switch (report.state()) {
      case KILLED -> YarnApplicationState.KILLED;
      case FAILED, SUCCEEDED -> YarnApplicationState.FAILED;
      case PENDING, RUNNING ->
          presence().isPresent() ? YarnApplicationState.RUNNING : YarnApplicationState.ACCEPTED;
    };
  }

  public FinalApplicationStatus finalStatus() {
    return verdict()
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
    return verdict()
        .map(FinalStatuses::diagnosticsOf)
        .orElse(report.state().isFinal() || presence().isEmpty() ? report.message() : "");
  }

  public float progress() {
    return verdict().isPresent() || report.state() == AppState.KILLED
        ? 1
        : report.progress() == null ? 0 : (float) report.progress().fraction();
  }

  public Optional<YarnCheckpoint.Presence> presence() {
    return Optional.ofNullable(memory)
        .filter(known -> !report.state().isFinal())
        .map(YarnCheckpoint::presence);
  }

  /** Its master's own page while that serves one, and otherwise Weft's. */
  public String trackingUrl() {
    return presence()
        .map(YarnCheckpoint.Presence::trackingUrl)
        .filter(url -> !isOver() && !url.isBlank())
        .orElse(page);
  }

  public int attempt() {
    return memory != null
        ? memory.attempt()
        : masters.isEmpty() ? 1 : Asks.attemptOf(masters.get(masters.size() - 1));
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

  /** What its master said when it unregistered. */
  private Optional<Outcome> verdict() {
    if (report.state().isFinal()) {
      return Optional.of(
              new Outcome(report.state(), requireNonNull(report.exitCode()), report.message()))
          .filter(FinalStatuses::isOne);
    }
    return Optional.ofNullable(memory).map(YarnCheckpoint::verdict);
  }
}
