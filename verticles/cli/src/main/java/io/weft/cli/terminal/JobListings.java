package io.weft.cli.terminal;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.weft.api.Durations;
import io.weft.api.Sizes;
import io.weft.api.Task;
import io.weft.protocol.report.AppReport;
import io.weft.protocol.report.ContainerReport;
import io.weft.protocol.report.FailureReport;
import io.weft.protocol.report.GroupReport;
import io.weft.protocol.report.SizingReport;
import io.weft.protocol.report.TimeLimitReport;
import java.math.BigDecimal;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Formats what a job's status says of its groups. */
public final class JobListings {
  private JobListings() {}

  /** The lines on skipped groups, failed tasks, time limits and sizes. */
  static Stream<String> lines(AppReport app) {
    return Stream.of(
            groups(app).filter(GroupReport::skipped).map(group -> group.task() + " was skipped"),
            failedItems(app).stream(),
            app.state().isFinal() ? Stream.<String>of() : timeLimits(app),
            groups(app).flatMap(JobListings::sizing))
        .flatMap(lines -> lines);
  }

  /** Names the first failed tasks of each sweep with their items, and says where the others are. */
  public static List<String> failedItems(AppReport app) {
    return groups(app)
        .filter(group -> !isNamedAlready(app, group))
        .filter(group -> group.firstFailed().stream().anyMatch(task -> task.item() != null))
        .map(group -> failedItems(app, group))
        .toList();
  }

  public static Stream<String> timeLimits(AppReport app) {
    return requireNonNullElse(app.timeLimits(), List.<TimeLimitReport>of()).stream()
        .map(JobListings::timeLimit);
  }

  public static String failedTasks(List<ContainerReport> attempts) {
    Table table = new Table("TASK", "CONTAINER", "ATTEMPT", "NODE", "CODE", "CAUSE", "ITEM");
    for (ContainerReport attempt : attempts) {
      Task task = requireNonNull(attempt.task());
      table.row(
          task,
          attempt.id(),
          task.attempt(),
          attempt.node(),
          attempt.exitCode(),
          attempt.cause(),
          attempt.item());
    }
    return table.toString();
  }

  private static String failedItems(AppReport app, GroupReport group) {
    int more = group.failed() - group.firstFailed().size();
    return group.firstFailed().stream()
            .map(each -> each.task() + (each.item() == null ? "" : " (item: " + each.item() + ")"))
            .collect(Collectors.joining(", ", "failed: ", ""))
        + (more == 0
            ? ""
            : " and %d more; 'weft status %s --failed' lists them".formatted(more, app.id()));
  }

  /** The summary of attempts names only the first, whose task may have succeeded on a retry. */
  private static boolean isNamedAlready(AppReport app, GroupReport group) {
    return group.failed() == 1
        && requireNonNullElse(app.failures(), List.<FailureReport>of()).stream()
            .anyMatch(each -> each.message().startsWith(group.firstFailed().get(0).task() + " "));
  }

  private static String timeLimit(TimeLimitReport limit) {
    Long leftMillis = limit.leftMillis();
    return "time limit of %s: %s%s"
        .formatted(
            limit.task(),
            Durations.format(Duration.ofMillis(limit.limitMillis())),
            leftMillis == null
                ? ""
                : ", with " + Durations.format(Duration.ofSeconds(leftMillis / 1000)) + " left");
  }

  private static Stream<String> sizing(GroupReport group) {
    SizingReport size = group.sizing();
    if (size == null) {
      return Stream.of();
    }
    String cpus =
        size.usedCpus() == null
            ? ""
            : " and %s of %s cpus".formatted(plain(size.usedCpus()), plain(size.cpus()));
    List<String> advice = new ArrayList<>();
    if (size.suggestedMemoryBytes() != null) {
      advice.add("memory: " + Sizes.format(size.suggestedMemoryBytes()).replace(" ", ""));
    }
    if (size.suggestedCpus() != null) {
      advice.add("cpus: " + plain(size.suggestedCpus()));
    }
    return Stream.of(
        "%s used up to %s of %s%s%s"
            .formatted(
                group.task(),
                Sizes.format(size.peakMemoryBytes()),
                Sizes.format(size.memoryBytes()),
                cpus,
                advice.isEmpty() ? "" : "; try " + String.join(", ", advice)));
  }

  private static String plain(double number) {
    return BigDecimal.valueOf(number).stripTrailingZeros().toPlainString();
  }

  private static Stream<GroupReport> groups(AppReport app) {
    return requireNonNullElse(app.groups(), List.<GroupReport>of()).stream();
  }
}
