package io.weft.cli.terminal;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.weft.api.Durations;
import io.weft.api.Sizes;
import io.weft.api.Task;
import io.weft.protocol.report.AppReport;
import io.weft.protocol.report.ClusterReport;
import io.weft.protocol.report.ContainerReport;
import io.weft.protocol.report.NodeReport;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.time.format.DateTimeFormatter;
import java.time.temporal.ChronoUnit;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Reports as people read them. Programs take {@code --json}, since these may change. */
public final class Listings {
  private static final DateTimeFormatter CLOCK =
      DateTimeFormatter.ofPattern("yyyy-MM-dd HH:mm:ss").withZone(ZoneId.systemDefault());

  private Listings() {}

  public static String apps(List<AppReport> apps) {
    Table table = new Table("ID", "NAME", "USER", "QUEUE", "STATE", "DONE", "SUBMITTED", "TIME");
    for (AppReport app : apps) {
      table.row(
          app.id(),
          app.name(),
          app.user(),
          app.queue(),
          app.state(),
          app.tasks().succeeded() + "/" + app.tasks().total(),
          CLOCK.format(Instant.ofEpochMilli(app.submittedAtMillis())),
          span(app.submittedAtMillis(), app.finishedAtMillis()));
    }
    return table.toString();
  }

  public static String status(AppReport app) {
    Table table =
        new Table(
            "CONTAINER",
            "TASK",
            "ATTEMPT",
            "NODE",
            "STATE",
            "PID",
            "TIME",
            "PEAK",
            "CODE",
            "CAUSE");
    for (ContainerReport container : requireNonNull(app.containers())) {
      Task task = container.task();
      long peak = container.usage().peakMemoryBytes();
      table.row(
          container.id(),
          task == null ? "master" : task,
          task == null ? null : task.attempt(),
          container.node(),
          container.state(),
          container.pid(),
          span(container.grantedAtMillis(), container.endedAtMillis()),
          peak == 0 ? null : Sizes.format(peak),
          container.exitCode(),
          container.cause());
    }
    String heading =
        "%s (%s) of %s in queue %s".formatted(app.id(), app.name(), app.user(), app.queue());
    return Terminal.printable(heading) + "\n" + Terminal.printable(progress(app)) + "\n\n" + table;
  }

  /** An app's state and counts on one line. */
  public static String progress(AppReport app) {
    AppReport.TaskCounts tasks = app.tasks();
    return app.state()
        + ": "
        + tasks.succeeded()
        + " of "
        + tasks.total()
        + " done"
        + (tasks.live() == 0 ? "" : ", " + tasks.live() + " running")
        + (tasks.failed() == 0 ? "" : ", " + tasks.failed() + " failed")
        + (app.message().isEmpty() ? "" : "; " + app.message());
  }

  public static String nodes(List<NodeReport> nodes) {
    Table table =
        new Table("ID", "STATE", "CONTAINERS", "TAKEN", "CAPACITY", "RACK", "LABELS", "ISOLATION");
    for (NodeReport node : nodes) {
      table.row(
          node.id(),
          node.state(),
          node.containers(),
          node.allocated(),
          node.capacity(),
          node.rack(),
          String.join(",", node.labels()),
          node.isolation());
    }
    return table.toString();
  }

  public static String cluster(ClusterReport cluster) {
    Table table = new Table("ID", "ROLE", "URL", "PID", "CONFIG");
    cluster
        .resourceManagers()
        .forEach(each -> table.row(each.id(), each.role(), each.url(), each.pid(), each.config()));
    String heading =
        "%s at epoch %d, scheduled by %s"
            .formatted(cluster.name(), cluster.epoch(), cluster.scheduler());
    return Terminal.printable(heading) + "\n\n" + table;
  }

  private static String span(long fromMillis, @Nullable Long toMillis) {
    Duration span =
        Duration.ofMillis(
            Math.max(0, requireNonNullElse(toMillis, System.currentTimeMillis()) - fromMillis));
    return Durations.format(span.toSeconds() == 0 ? span : span.truncatedTo(ChronoUnit.SECONDS));
  }
}
