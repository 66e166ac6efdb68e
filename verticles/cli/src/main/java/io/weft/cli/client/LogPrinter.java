package io.weft.cli.client;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.weft.api.ContainerId;
import io.weft.api.ContainerState;
import io.weft.api.Refusal;
import io.weft.api.Sizes;
import io.weft.cli.terminal.Terminal;
import io.weft.protocol.logs.LogChunk;
import io.weft.protocol.logs.LogStream;
import io.weft.protocol.report.AppReport;
import io.weft.protocol.report.AppUpdate;
import io.weft.protocol.report.ContainerReport;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * Copies tasks' logs to the terminal as their reported lengths grow. The output of a job with a
 * single task comes through unchanged. The output of several tasks comes in whole lines, so that
 * two tasks never share a line.
 */
public final class LogPrinter {
  /** How far beyond its reported length a log is read, before the other logs get their turn. */
  private static final long READ_AHEAD_BYTES = 16L * LogChunk.MAX_BYTES;

  /** How far one log has been read. If {@code lines} is null, bytes are printed as they arrive. */
  private static final class Cursor {
    final @Nullable LineAssembler lines;
    long offset;

    Cursor(@Nullable LineAssembler lines) {
      this.lines = lines;
    }
  }

  private record Log(ContainerId container, LogStream stream) {}

  private final Map<Log, Cursor> cursors = new HashMap<>();
  private final Map<ContainerId, ContainerReport> behind = new TreeMap<>();
  private final Set<ContainerId> givenUp = new HashSet<>();
  private final Connection cluster;
  private final Terminal terminal;
  private final boolean attached;
  private @Nullable AppReport app;
  private @Nullable Refusal lastFailure;
  private boolean following = true;
  private boolean nothingMissing = true;
  private boolean gaps;

  public LogPrinter(Connection cluster, Terminal terminal) {
    this(cluster, terminal, false);
  }

  /** The reads of an {@code attached} printer tell the tasks that they may write more. */
  LogPrinter(Connection cluster, Terminal terminal, boolean attached) {
    this.attached = attached;
    this.cluster = cluster;
    this.terminal = terminal;
  }

  /** Prints what is new. A log whose node does not answer is left for the next call. */
  public void print(AppUpdate update) {
    app = update.app();
    update.containers().stream()
        .filter(container -> !givenUp.contains(container.id()))
        .forEach(container -> behind.put(container.id(), container));
    catchUp();
  }

  /** Prints all that there is so far, unfinished lines too. */
  public void printSoFar(AppReport report) {
    following = false;
    print(new AppUpdate(report, requireNonNull(report.containers()), true));
  }

  /**
   * Waits a while for the logs that are behind. Returns false if a successful task's output is
   * missing, or if a log that was being followed lost output to rotation.
   */
  public boolean finish() {
    Backoff backoff = new Backoff(terminal, cluster.api());
    while (!behind.isEmpty() && backoff.pause(requireNonNull(lastFailure))) {
      catchUp();
    }
    behind.values().forEach(container -> giveUp(container, requireNonNull(lastFailure)));
    cursors.values().forEach(LogPrinter::endLine);
    return nothingMissing && !(following && gaps);
  }

  private void catchUp() {
    Set<String> silentNodes = new HashSet<>();
    behind
        .values()
        .removeIf(
            container -> !silentNodes.contains(container.node()) && copy(container, silentNodes));
  }

  /** Returns whether there is nothing more to do until the container's next report. */
  private boolean copy(ContainerReport container, Set<String> silentNodes) {
    try {
      for (LogStream stream : LogStream.values()) {
        copy(container, stream);
      }
    } catch (Refusal refusal) {
      lastFailure = refusal;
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
    long reported = stream.lengthIn(container.usage());
    if (reported == 0) {
      return;
    }
    Cursor cursor =
        cursors.computeIfAbsent(
            new Log(container.id(), stream), log -> newCursor(container, stream));
    long end = reported;
    while (cursor.offset < end) {
      LogChunk chunk = readNext(container, stream, cursor);
      if (chunk.bytes().length == 0) {
        throw Refusal.notFound("its " + stream + " has been cut short on " + container.node());
      }
      if (cursor.lines == null) {
        terminal.write(stream, chunk.bytes());
      } else {
        cursor.lines.add(chunk.bytes());
      }
      cursor.offset = chunk.end();
      if (following) {
        end = Math.max(reported, Math.min(chunk.logLength(), reported + READ_AHEAD_BYTES));
      }
    }
    if (isComplete(container)) {
      endLine(cursor);
    }
  }

  private boolean isComplete(ContainerReport container) {
    return !following || container.state() == ContainerState.ENDED;
  }

  private Cursor newCursor(ContainerReport container, LogStream stream) {
    AppReport owner = requireNonNull(app);
    if (owner.tasks().total() == 1 && owner.master().equals("batch")) {
      return new Cursor(null);
    }
    String label = terminal.isInteractive(stream) ? nameOf(container) + " | " : "";
    return new Cursor(
        new LineAssembler(label.getBytes(UTF_8), bytes -> terminal.write(stream, bytes)));
  }

  private LogChunk readNext(ContainerReport container, LogStream stream, Cursor cursor) {
    LogChunk chunk =
        cluster
            .api()
            .logs()
            .read(requireNonNull(app).id(), container.id(), stream, cursor.offset, attached)
            .await();
    if (chunk.offset() > cursor.offset) {
      endLine(cursor);
      terminal.notice(
          "%s of the %s of %s were rotated away (the node's 'containers.maxLog')"
              .formatted(Sizes.format(chunk.offset() - cursor.offset), stream, nameOf(container)));
      cursor.offset = chunk.offset();
      gaps = true;
    }
    return chunk;
  }

  private static void endLine(@Nullable Cursor cursor) {
    if (cursor != null && cursor.lines != null) {
      cursor.lines.endLine();
    }
  }

  private void giveUp(ContainerReport container, Refusal cause) {
    givenUp.add(container.id());
    nothingMissing &= !Integer.valueOf(0).equals(container.exitCode());
    for (LogStream stream : LogStream.values()) {
      endLine(cursors.get(new Log(container.id(), stream)));
    }
    terminal.notice("output of " + nameOf(container) + " is missing: " + cause.getMessage());
  }

  private static String nameOf(ContainerReport container) {
    return Objects.toString(container.task(), "master");
  }
}
