package io.weft.cli.terminal;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.weft.api.AppProgress;
import io.weft.api.AppState;
import io.weft.api.ContainerState;
import io.weft.api.Durations;
import io.weft.api.Sizes;
import io.weft.api.Task;
import io.weft.protocol.report.AppReport;
import io.weft.protocol.report.ClusterReport;
import io.weft.protocol.report.ContainerReport;
import io.weft.protocol.report.FailureReport;
import io.weft.protocol.report.ImageReport;
import io.weft.protocol.report.NodeReport;
import io.weft.protocol.report.RolloutReport;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.time.format.DateTimeFormatter;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Formats the reports on apps, nodes and the cluster for people. The layout may change, so programs
 * use {@code --json}.
 */
public final class Listings {
  static final DateTimeFormatter CLOCK =
      DateTimeFormatter.ofPattern("yyyy-MM-dd HH:mm:ss").withZone(ZoneId.systemDefault());

  private static final int BAR_WIDTH = 16;
  private static final int SHORT_TABLE_ROWS = 100;

  private Listings() {}

  public static String apps(List<AppReport> apps) {
    Table table =
        new Table(
            "ID", "NAME", "USER", "QUEUE", "STATE", "DONE/READY", "SUBMITTED", "TIME", "GROUP");
    for (AppReport app : apps) {
      table.row(
          app.id(),
          app.name(),
          app.user(),
          app.queue(),
          app.state(),
          doneOrReady(app),
          CLOCK.format(Instant.ofEpochMilli(app.submittedAtMillis())),
          span(app.submittedAtMillis(), app.finishedAtMillis()),
          app.group());
    }
    return table.toString();
  }

  private static String doneOrReady(AppReport app) {
    if (app.isProxy()) {
      return app.tasks().live() + "/" + app.tasks().live();
    }
    return (app.rollout() == null ? app.tasks().succeeded() : ready(app.rollout()))
        + "/"
        + app.tasks().total();
  }

  /** Unless {@code all} is set, a large job's containers that have succeeded are only counted. */
  public static String status(AppReport app, boolean all) {
    String heading =
        "%s (%s) of %s%s%s%s"
            .formatted(
                app.id(),
                app.name(),
                app.user(),
                app.group() == null ? "" : " and the group " + app.group(),
                app.isProxy() ? "" : " in queue " + app.queue(),
                app.scheduledTime() == null ? "" : ", scheduled for " + app.scheduledTime());
    RolloutReport rollout = app.rollout();
    RolloutReport.Rejection rejection = rollout == null ? null : rollout.rejection();
    return Terminal.printable(heading)
        + "\n"
        + Terminal.printable(progress(app))
        + "\n"
        + (rejection == null
            ? ""
            : Terminal.printable(
                    "version " + rejection.version() + " was reverted: " + rejection.reason())
                + "\n")
        + Stream.of(
                RolloutListings.nextStep(app).stream(),
                Optional.ofNullable(app.progress()).map(AppProgress::link).stream(),
                failures(app).stream(),
                images(app),
                JobListings.lines(app),
                stuck(app))
            .flatMap(lines -> lines)
            .map(line -> Terminal.printable(line) + "\n")
            .collect(Collectors.joining())
        + "\n"
        + (app.figures() == null || app.figures().isEmpty()
            ? ""
            : FigureListings.of(app.figures()) + "\n\n")
        + (rollout == null ? tasks(requireNonNull(app.containers()), all) : instances(app));
  }

  /** An app's failed attempts, with a line for each group and cause. */
  public static List<String> failures(AppReport app) {
    return requireNonNullElse(app.failures(), List.<FailureReport>of()).stream()
        .map(Listings::failure)
        .toList();
  }

  static String failure(FailureReport report) {
    String memory =
        report.peakMemoryBytes() == 0
            ? ""
            : ", using up to %s of %s"
                .formatted(
                    Sizes.format(report.peakMemoryBytes()), Sizes.format(report.memoryBytes()));
    return "failed attempts in %s: %d %s%s; the first: %s"
        .formatted(report.task(), report.count(), report.cause(), memory, report.message());
  }

  /**
   * A progress bar. It is empty unless the app is an array of tasks, or reports its own progress.
   */
  public static String bar(AppReport app) {
    boolean array = app.master().equals("batch") && app.tasks().total() > 1;
    if (!array && app.progress() == null) {
      return "";
    }
    double fraction =
        app.progress() != null
            ? app.progress().fraction()
            : Math.min(1, (double) app.tasks().succeeded() / (double) app.tasks().total());
    int filled = (int) (fraction * BAR_WIDTH);
    return "[" + "#".repeat(filled) + "-".repeat(BAR_WIDTH - filled) + "] ";
  }

  private static Stream<String> stuck(AppReport app) {
    return requireNonNull(app.containers()).stream()
        .filter(each -> each.stuck() != null)
        .map(each -> each.id() + " is stuck on " + each.node() + ": " + each.stuck());
  }

  private static Stream<String> images(AppReport app) {
    return requireNonNullElse(app.images(), List.<ImageReport>of()).stream()
        .map(
            image ->
                "image of %s%s: %s%s"
                    .formatted(
                        image.task(),
                        app.rollout() == null ? "" : " at version " + image.version(),
                        image.name(),
                        image.digest() == null || image.name().endsWith(image.digest())
                            ? ""
                            : "@" + image.digest()));
  }

  private static Object stateOf(ContainerReport container) {
    if (container.pull() != null) {
      return "PULLING";
    }
    return container.stuck() == null ? container.state() : "STUCK";
  }

  private static int ready(RolloutReport rollout) {
    return rollout.services().stream().mapToInt(RolloutReport.Service::ready).sum();
  }

  private static Table instances(AppReport app) {
    Table table =
        new Table(
            "CONTAINER",
            "INSTANCE",
            "VERSION",
            "NODE",
            "STATE",
            "PID",
            "TIME",
            "MEMORY",
            "HOST",
            "PORTS",
            "MESSAGE");
    for (ContainerReport container : requireNonNull(app.containers())) {
      Task task = container.task();
      if (task != null) {
        boolean live = container.state() != ContainerState.ENDED;
        long memory = container.usage().memoryBytes();
        table.row(
            container.id(),
            task,
            task.version(),
            container.node(),
            container.ready() ? "READY" : stateOf(container),
            container.pid(),
            span(container.grantedAtMillis(), container.endedAtMillis()),
            memory == 0 ? null : Sizes.format(memory),
            live ? container.host() : null,
            live
                ? container.ports().entrySet().stream()
                    .map(Object::toString)
                    .collect(Collectors.joining(","))
                : null,
            container.pull() == null ? container.message() : container.pull().describe());
      }
    }
    return table;
  }

  /** The few tasks of a sweep that hang or have failed must not drown among the rest. */
  static String tasks(List<ContainerReport> containers, boolean all) {
    List<ContainerReport> shown =
        all || containers.size() <= SHORT_TABLE_ROWS
            ? containers
            : containers.stream().filter(each -> each.task() == null || !each.succeeded()).toList();
    int omitted = containers.size() - shown.size();
    return table(shown)
        + (omitted == 0 ? "" : "\nand " + omitted + " that succeeded, which --all lists");
  }

  private static Table table(List<ContainerReport> containers) {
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
    for (ContainerReport container : containers) {
      Task task = container.task();
      long peak = container.usage().peakMemoryBytes();
      table.row(
          container.id(),
          task == null ? "master" : task,
          task == null ? null : task.attempt(),
          container.node(),
          stateOf(container),
          container.pid(),
          span(container.grantedAtMillis(), container.endedAtMillis()),
          peak == 0 ? null : Sizes.format(peak),
          container.exitCode(),
          container.cause());
    }
    return table;
  }

  /** An app's state and counts on one line. */
  public static String progress(AppReport app) {
    String message = app.message().isEmpty() ? "" : "; " + app.message();
    if (app.rollout() != null) {
      return app.state()
          + ": "
          + (app.state().isFinal()
              ? app.message()
              : RolloutListings.readiness(app.rollout()) + message);
    }
    if (app.isProxy()) {
      return app.state() + ": on " + app.tasks().live() + " node(s)" + message;
    }
    if (app.progress() != null) {
      return "%s: %d%%, %s%s"
          .formatted(
              app.state(),
              (int) (100 * app.progress().fraction()),
              app.progress().status(),
              message);
    }
    AppReport.TaskCounts tasks = app.tasks();
    return app.state()
        + ": "
        + tasks.succeeded()
        + " of "
        + tasks.total()
        + " done"
        + (tasks.live() == 0
            ? ""
            : ", "
                + tasks.live()
                + (app.state() == AppState.PENDING && app.waitsForImage()
                    ? " starting"
                    : " running"))
        + (tasks.failed() == 0
            ? ""
            : ", "
                + tasks.failed()
                + (tasks.failed() == 1 ? " attempt failed" : " attempts failed"))
        + message;
  }

  public static String nodes(List<NodeReport> nodes) {
    Table table =
        new Table(
            "ID",
            "STATE",
            "CONTAINERS",
            "ALLOCATED",
            "CAPACITY",
            "RACK",
            "LABELS",
            "VERSION",
            "LEVEL",
            "ISOLATION");
    for (NodeReport node : nodes) {
      table.row(
          node.id(),
          node.state(),
          node.containers(),
          node.allocated(),
          node.capacity(),
          node.rack(),
          String.join(",", node.labels()),
          node.version(),
          node.featureLevel(),
          node.isolation());
    }
    return table
        + nodes.stream()
            .flatMap(node -> remarks(node).map(remark -> node.id() + ": " + remark))
            .map(line -> "\n" + Terminal.printable(line))
            .collect(Collectors.joining());
  }

  private static Stream<String> remarks(NodeReport node) {
    return Stream.of(
            node.reason(),
            node.noSandbox() == null ? "" : "no sandbox: " + node.noSandbox(),
            node.onlyUser() == null
                ? ""
                : "takes only the work of %s, until it has a sandbox or users.withoutSandbox is 'everyone'"
                    .formatted(node.onlyUser()),
            node.noImages() == null ? "" : "no images: " + node.noImages())
        .filter(remark -> !remark.isEmpty());
  }

  public static String cluster(ClusterReport cluster) {
    Table table =
        new Table(
            "ID", "ROLE", "LAG", "MISSING-UPLOADS", "VERSION", "LEVEL", "URL", "PID", "CONFIG");
    cluster
        .resourceManagers()
        .forEach(
            each ->
                table.row(
                    each.id(),
                    each.role(),
                    each.lag(),
                    each.missingUploads(),
                    each.version(),
                    each.featureLevel(),
                    each.url(),
                    each.pid(),
                    each.config()));
    List<String> lines = new ArrayList<>();
    lines.add(
        "%s at epoch %d, scheduled by %s, at feature level %d"
            .formatted(
                cluster.name(), cluster.epoch(), cluster.scheduler(), cluster.featureLevel()));
    lines.add(
        cluster.canTakeOver()
            ? "a takeover is possible now"
            : (cluster.active().isPresent() ? "no takeover is possible now: " : "none is active: ")
                + cluster.obstacle());
    cluster.alerts().forEach(alert -> lines.add("alert: " + alert));
    return lines.stream().map(Terminal::printable).collect(Collectors.joining("\n"))
        + "\n\n"
        + table;
  }

  private static String span(long fromMillis, @Nullable Long toMillis) {
    Duration span =
        Duration.ofMillis(
            Math.max(0, requireNonNullElse(toMillis, System.currentTimeMillis()) - fromMillis));
    return Durations.format(span.toSeconds() == 0 ? span : span.truncatedTo(ChronoUnit.SECONDS));
  }
}
