package io.weft.cli.client;

import static io.weft.cli.client.LogSelection.nameOf;
import static java.util.Objects.requireNonNull;

import io.weft.api.AppSpec;
import io.weft.api.ContainerId;
import io.weft.api.ContainerState;
import io.weft.api.ExitCause;
import io.weft.api.Refusal;
import io.weft.api.Sizes;
import io.weft.cli.terminal.Terminal;
import io.weft.protocol.logs.LogChunk;
import io.weft.protocol.logs.LogStream;
import io.weft.protocol.report.AppReport;
import io.weft.protocol.report.AppUpdate;
import io.weft.protocol.report.ContainerReport;
import io.weft.sdk.internal.LogCalls.Log;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Copies tasks' logs to the terminal as their reported lengths grow. The output of a single task
 * comes through unchanged. The output of several tasks comes in whole lines, so that two tasks
 * never share a line.
 */
public final class LogPrinter {
  /** How far beyond its reported length a log is read, before the other logs get their turn. */
  private static final long BEYOND_REPORT_BYTES = 16L * LogChunk.MAX_BYTES;

  /** How many containers' logs are requested before their turn, to hide the round trips. */
  private static final int CONTAINERS_AHEAD = 8;

  private final Map<Log, LogCursor> cursors = new LinkedHashMap<>();
  private final Map<ContainerId, ContainerReport> behind = new HashMap<>();
  private final Map<String, ContainerId> firstOfGroup = new HashMap<>();
  private final Set<ContainerId> skipped = new HashSet<>();

  private final Connection cluster;
  private final Terminal terminal;
  private final LogSelection selection;
  private final boolean prefix;
  private final boolean attached;
  private @Nullable AppReport app;
  private @Nullable Refusal lastFailure;
  private boolean following = true;
  private boolean nothingMissing = true;
  private boolean gaps;

  /** With {@code prefix}, each line names its task even if the output is no terminal. */
  public LogPrinter(Connection cluster, Terminal terminal, LogSelection selection, boolean prefix) {
    this(cluster, terminal, selection, prefix, false);
  }

  private LogPrinter(
      Connection cluster,
      Terminal terminal,
      LogSelection selection,
      boolean prefix,
      boolean attached) {
    this.cluster = cluster;
    this.terminal = terminal;
    this.selection = selection;
    this.prefix = prefix;
    this.attached = attached;
  }

  /** A printer of all logs, whose reads tell the tasks that they may write more. */
  static LogPrinter attached(Connection cluster, Terminal terminal) {
    return new LogPrinter(cluster, terminal, LogSelection.ALL, false, true);
  }

  /**
   * Prints what the logs hold, or only the {@code tail} lines at the end of each. With {@code
   * follow}, it goes on until the app or the selected container ends. Returns what {@link #finish}
   * does.
   */
  public boolean printApp(String reference, @Nullable Long tail, boolean follow)
      throws InterruptedException {
    AppReport report = cluster.appWithAllContainers(reference);
    List<ContainerReport> containers = requireNonNull(report.containers());
    // A user's own master declares no tasks, and may start any later.
    boolean unforeseeable = report.rollout() == null && !report.master().equals("batch");
    if (!follow || !unforeseeable || selection.container() != null) {
      selection.check(
          report, () -> unforeseeable ? Map.of() : groupSizes(cluster.specOf(report.id())));
    }
    app = report;
    if (tail != null) {
      skipped.addAll(selection.formerInstances(report));
      containers.stream().filter(this::isPrinted).forEach(each -> beginAtTail(each, tail));
    }
    following = follow;
    print(new AppUpdate(report, containers, false));
    if (follow) {
      new AppWatch(cluster, terminal, report.id().toString())
          .followUntil(
              update -> {
                print(update);
                return endsSelection(update);
              });
    }
    return finish();
  }

  /** Prints what is new. A log whose node does not answer is left for the next call. */
  void print(AppUpdate update) {
    app = update.app();
    if (app.state().isFinal() || endsSelection(update)) {
      terminal.stopWatchingReader();
    }
    for (ContainerReport container : update.containers()) {
      if (isPrinted(container)) {
        behind.put(container.id(), container);
        firstOfGroup.putIfAbsent(groupOf(container), container.id());
      }
    }
    catchUp(!following);
  }

  /**
   * Waits a while for the logs that are behind. Returns false if a successful task's output is
   * missing, or if a log that was being followed lost output to rotation.
   */
  boolean finish() {
    Backoff backoff = new Backoff(terminal, cluster.api());
    while (!behind.isEmpty() && backoff.pause(requireNonNull(lastFailure))) {
      int before = behind.size();
      catchUp(!following);
      if (behind.size() < before) {
        backoff.reset();
      }
    }
    if (!following) {
      catchUp(false); // Prints the logs that have waited behind those of a silent node.
    }
    inOrder().forEach(container -> giveUp(container, requireNonNull(lastFailure)));
    cursors.values().forEach(LogCursor::endLine);
    return nothingMissing && !(following && gaps);
  }

  private static Map<String, Integer> groupSizes(AppSpec spec) {
    Map<String, Integer> sizes = new HashMap<>();
    spec.tasks().forEach(group -> sizes.put(group.name(), group.count()));
    spec.services().forEach(service -> sizes.put(service.name(), service.instances()));
    return sizes;
  }

  private boolean endsSelection(AppUpdate update) {
    return update.containers().stream()
        .anyMatch(each -> each.id().equals(selection.container()) && hasEnded(each));
  }

  private boolean isPrinted(ContainerReport container) {
    return selection.includes(container) && !skipped.contains(container.id());
  }

  /** A report's lengths are samples, so a running task may have output that its report lacks. */
  private void beginAtTail(ContainerReport container, long lines) {
    boolean running = container.task() != null && container.state() == ContainerState.RUNNING;
    for (LogStream stream : LogStream.values()) {
      if (running || mayHaveNews(container, stream)) {
        Log log = logOf(container, stream);
        cursorOf(container, stream)
            .beginAtTail(limit -> cluster.api().logs().tail(log, lines, limit));
      }
    }
  }

  /** A job's logs come by group, index and attempt. Other apps' logs come oldest first. */
  private List<ContainerReport> inOrder() {
    Comparator<ContainerReport> order = Comparator.comparing(ContainerReport::id);
    if (app != null && app.master().equals("batch")) {
      order =
          Comparator.comparing(
                  (ContainerReport each) -> requireNonNull(firstOfGroup.get(groupOf(each))))
              .thenComparingInt(each -> each.task() == null ? 0 : each.task().index())
              .thenComparing(order);
    }
    return behind.values().stream().sorted(order).toList();
  }

  /** With {@code keepOrder}, no log is printed before an earlier one whose node is silent. */
  private void catchUp(boolean keepOrder) {
    Set<String> silentNodes = new HashSet<>();
    List<ContainerReport> queue = inOrder();
    int requested = 1;
    for (int turn = 0; turn < queue.size(); turn++) {
      for (; requested < Math.min(queue.size(), turn + 1 + CONTAINERS_AHEAD); requested++) {
        if (!silentNodes.contains(queue.get(requested).node())) {
          readAhead(queue.get(requested));
        }
      }
      ContainerReport container = queue.get(turn);
      if (!silentNodes.contains(container.node()) && copy(container, silentNodes)) {
        behind.remove(container.id());
      } else if (keepOrder) {
        return;
      }
    }
  }

  private void readAhead(ContainerReport container) {
    for (LogStream stream : LogStream.values()) {
      if (mayHaveNews(container, stream)) {
        cursorOf(container, stream).readAhead();
      }
    }
  }

  /** Returns whether there is nothing more to do until the container's next report. */
  private boolean copy(ContainerReport container, Set<String> silentNodes) {
    try {
      for (LogStream stream : LogStream.values()) {
        if (mayHaveNews(container, stream)) {
          copy(container, stream);
        }
        if (isComplete(container)) {
          endLine(container, stream);
        }
      }
    } catch (Refusal refusal) {
      lastFailure = refusal;
      if (refusal.kind() == Refusal.Kind.INVALID) {
        throw refusal;
      }
      if (refusal.kind() == Refusal.Kind.UNAVAILABLE || refusal.kind() == Refusal.Kind.THROTTLED) {
        silentNodes.add(container.node());
        return false;
      }
      if (!isComplete(container)) {
        return false; // The task may be waiting for this reader, so keep trying its log.
      }
      giveUp(container, refusal);
    }
    return true;
  }

  private void copy(ContainerReport container, LogStream stream) {
    LogCursor cursor = cursorOf(container, stream);
    long reported = stream.lengthIn(container.usage());
    LogChunk chunk = cursor.printNext();
    long end = Math.max(reported, chunk.logLength());
    while (true) {
      if (following && !hasEnded(container)) {
        end = Math.max(reported, Math.min(chunk.logLength(), reported + BEYOND_REPORT_BYTES));
      }
      if (cursor.offset() >= end) {
        return;
      }
      chunk = cursor.printNext();
      if (chunk.bytes().length == 0) {
        throw Refusal.notFound("its " + stream + " has been cut short on " + container.node());
      }
    }
  }

  /** A lost container's report has no final lengths, but its node may have sent the logs since. */
  private boolean mayHaveNews(ContainerReport container, LogStream stream) {
    LogCursor cursor = cursors.get(logOf(container, stream));
    return stream.lengthIn(container.usage()) > (cursor == null ? 0 : cursor.offset())
        || (cursor != null && cursor.seeksTail())
        || container.cause() == ExitCause.NODE_LOST;
  }

  private LogCursor cursorOf(ContainerReport container, LogStream stream) {
    return cursors.computeIfAbsent(
        logOf(container, stream),
        log ->
            new LogCursor(
                (offset, limit) -> cluster.api().logs().read(log, offset, limit, attached),
                labelOf(container, stream),
                bytes -> terminal.write(stream, bytes),
                bytes -> noteGap(container, stream, bytes)));
  }

  /** What each line begins with, or null if the log is to come through unchanged. */
  private @Nullable String labelOf(ContainerReport container, LogStream stream) {
    if (!prefix && selection.isOnly(container, requireNonNull(app))) {
      return null;
    }
    return prefix || terminal.isInteractive(stream)
        ? Terminal.printable(nameOf(container)) + " | "
        : "";
  }

  private void noteGap(ContainerReport container, LogStream stream, long bytes) {
    gaps = true;
    terminal.notice(
        "%s of the %s of %s were rotated away (the node's 'containers.maxLog')"
            .formatted(Sizes.format(bytes), stream, nameOf(container)));
  }

  private void giveUp(ContainerReport container, Refusal cause) {
    skipped.add(container.id());
    nothingMissing &= !Integer.valueOf(0).equals(container.exitCode());
    for (LogStream stream : LogStream.values()) {
      endLine(container, stream);
    }
    terminal.notice("output of " + nameOf(container) + " is missing: " + cause.getMessage());
  }

  private void endLine(ContainerReport container, LogStream stream) {
    Optional.ofNullable(cursors.get(logOf(container, stream))).ifPresent(LogCursor::endLine);
  }

  private Log logOf(ContainerReport container, LogStream stream) {
    return new Log(requireNonNull(app).id(), container.id(), stream);
  }

  private boolean isComplete(ContainerReport container) {
    return !following || hasEnded(container);
  }

  private static boolean hasEnded(ContainerReport container) {
    return container.state() == ContainerState.ENDED;
  }

  private static String groupOf(ContainerReport container) {
    return container.task() == null ? "" : container.task().name();
  }
}
