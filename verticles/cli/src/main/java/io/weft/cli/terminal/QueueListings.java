package io.weft.cli.terminal;

import static java.util.stream.Collectors.joining;

import io.weft.api.Reason;
import io.weft.api.Resources;
import io.weft.api.Sizes;
import io.weft.engine.scenario.Result;
import io.weft.protocol.report.QueueFileReport;
import io.weft.protocol.report.QueueReport;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Formats the reports on queues, on why apps wait, and on simulations for people. */
public final class QueueListings {
  private QueueListings() {}

  public static String queues(List<QueueReport> queues) {
    Table table =
        new Table(
            "QUEUE", "APPS", "ALLOCATED", "WAITING", "FAIR-SHARE", "GUARANTEE", "MAXIMUM", "NOTE");
    for (QueueReport queue : queues) {
      int waiting = queue.apps() - queue.runningApps();
      table.row(
          queue.name(),
          queue.runningApps() + (waiting == 0 ? "" : " of " + queue.apps()),
          nullIfNone(queue.allocated()),
          nullIfNone(queue.waiting()),
          nullIfNone(queue.fairShare()),
          nullIfNone(queue.guarantee()),
          queue.maximum(),
          queue.note());
    }
    return table.toString();
  }

  public static String file(QueueFileReport file) {
    return Stream.concat(
            Stream.of("the " + file.scheduler() + " scheduler, with these queues:"),
            file.queues().stream().map(queue -> "  " + queue))
        .map(Terminal::printable)
        .collect(joining("\n"));
  }

  public static String reasons(List<Reason> reasons) {
    return reasons.isEmpty()
        ? "nothing waits for room"
        : reasons.stream().map(Reason::message).map(Terminal::printable).collect(joining("\n"));
  }

  public static String simulated(Result result) {
    if (!(result instanceof Result.Granted granted)) {
      return "the queue file is refused";
    }
    Table apps = new Table("APP", "QUEUE", "CONTAINERS", "WHY NO MORE");
    granted
        .apps()
        .forEach((name, app) -> apps.row(name, app.queue(), app.containers(), app.reason()));
    Table queues = new Table("QUEUE", "CONTAINERS", "ALLOCATED");
    granted
        .queues()
        .forEach(
            (name, queue) ->
                queues.row(
                    name,
                    queue.containers(),
                    nullIfNone(
                        Resources.of(queue.memoryMb() * Sizes.MIB, (double) queue.vcores()))));
    return apps + "\n\n" + queues;
  }

  private static @Nullable Resources nullIfNone(Resources amount) {
    return amount.equals(Resources.NONE) ? null : amount;
  }
}
