package io.weft.protocol.report;

import static java.util.Objects.requireNonNull;

import io.weft.api.Container;
import io.weft.api.Exit;
import io.weft.api.ExitCause;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Sums up the attempts of an app's tasks that did not succeed. */
public final class FailureSummary {
  private static final int MAX_LINES = 100;

  private record Kind(String task, ExitCause cause) {}

  private FailureSummary() {}

  /**
   * The most frequent first. Stops that were planned or asked for are left out, and preemptions are
   * not.
   */
  public static List<FailureReport> of(AppSnapshot app) {
    Map<Kind, FailureReport> byKind = new LinkedHashMap<>();
    List<Container> byEnd =
        app.containers().stream()
            .filter(each -> each.exit() != null && !each.exit().succeeded())
            .sorted(Comparator.comparingLong(each -> requireNonNull(each.endedAtMillis())))
            .toList();
    for (Container container : byEnd) {
      Exit exit = requireNonNull(container.exit());
      boolean stopped =
          exit.cause().isPlanned()
              || (exit.cause() == ExitCause.KILLED
                  && (container.stopCause() != null || app.state().isFinal()));
      if (container.task() != null && !stopped) {
        String name = container.task().name();
        byKind.merge(
            new Kind(name, exit.cause()),
            new FailureReport(
                name,
                exit.cause(),
                1,
                container.task() + " " + exit.messageWithItem(),
                exit.usage().peakMemoryBytes(),
                container.resources().memoryBytes()),
            FailureSummary::sum);
      }
    }
    return byKind.values().stream()
        .sorted(Comparator.comparingLong(FailureReport::count).reversed())
        .limit(MAX_LINES)
        .toList();
  }

  private static FailureReport sum(FailureReport first, FailureReport later) {
    return new FailureReport(
        first.task(),
        first.cause(),
        first.count() + later.count(),
        first.message(),
        Math.max(first.peakMemoryBytes(), later.peakMemoryBytes()),
        Math.max(first.memoryBytes(), later.memoryBytes()));
  }
}
