package io.weft.cli.client;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.vertx.core.buffer.Buffer;
import io.weft.api.ContainerId;
import io.weft.api.ContainerState;
import io.weft.api.Refusal;
import io.weft.api.Sizes;
import io.weft.cli.terminal.Terminal;
import io.weft.protocol.LogChunk;
import io.weft.protocol.LogStream;
import io.weft.protocol.report.AppReport;
import io.weft.protocol.report.AppUpdate;
import io.weft.protocol.report.ContainerReport;
import java.io.ByteArrayOutputStream;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * Copies tasks' logs to the terminal as their reported lengths grow. One task's bytes come through
 * unchanged. Those of several come in whole lines, so that two tasks never share one.
 */
public final class LogPrinter {
  private static final int CHUNK_BYTES = LogChunk.MAX_BYTES;

  /** How far one log has been printed. */
  private static final class Cursor {
    long printed;

    /** Beyond {@code printed} while the log ends in an unfinished line. */
    long fetched;

    boolean skipped;
  }

  private record Log(ContainerId container, LogStream stream) {}

  private final Map<Log, Cursor> cursors = new HashMap<>();
  private final Map<ContainerId, ContainerReport> behind = new TreeMap<>();
  private final Set<ContainerId> givenUp = new HashSet<>();
  private final Connection cluster;
  private final Terminal terminal;
  private @Nullable AppReport app;
  private @Nullable Refusal obstacle;
  private boolean growing = true;
  private boolean whole = true;

  public LogPrinter(Connection cluster, Terminal terminal) {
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
  public void printAsItStands(AppReport report) {
    growing = false;
    print(new AppUpdate(report, requireNonNull(report.containers()), true));
  }

  /**
   * Waits a while for the logs that are behind. Returns false if a successful task's output is
   * missing.
   */
  public boolean finish() {
    Outage outage = new Outage(terminal, cluster.api());
    while (!behind.isEmpty() && outage.pause(requireNonNull(obstacle))) {
      catchUp();
    }
    behind.values().forEach(container -> giveUp(container, requireNonNull(obstacle)));
    return whole;
  }

  /** Whether some output was rotated away before it could be printed. */
  boolean hasGaps() {
    return cursors.values().stream().anyMatch(cursor -> cursor.skipped);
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
      if (refusal.kind() == Refusal.Kind.UNAVAILABLE) {
        obstacle = refusal;
        silentNodes.add(container.node());
        return false;
      }
      giveUp(container, refusal);
    }
    return true;
  }

  private void copy(ContainerReport container, LogStream stream) {
    long length = stream.lengthIn(container.usage());
    if (length == 0) {
      return;
    }
    AppReport owner = requireNonNull(app);
    boolean complete = !growing || container.state() == ContainerState.ENDED;
    Cursor cursor = cursors.computeIfAbsent(new Log(container.id(), stream), log -> new Cursor());
    while ((complete ? cursor.printed : cursor.fetched) < length) {
      Buffer chunk = readOn(container, stream, cursor);
      if (chunk.length() == 0) {
        return; // Someone has truncated the log.
      }
      cursor.fetched = cursor.printed + chunk.length();
      if (owner.tasks().total() == 1 && owner.master().equals("batch")) {
        terminal.write(stream, chunk.getBytes());
        cursor.printed = cursor.fetched;
      } else {
        boolean last = complete && (cursor.fetched >= length || chunk.length() < CHUNK_BYTES);
        cursor.printed += writeLines(container, stream, chunk.getBytes(), last);
      }
      if (chunk.length() < CHUNK_BYTES) {
        return;
      }
    }
  }

  private Buffer readOn(ContainerReport container, LogStream stream, Cursor cursor) {
    LogChunk chunk =
        cluster
            .api()
            .log(requireNonNull(app).id(), container.id(), stream, cursor.printed, CHUNK_BYTES)
            .await();
    if (chunk.offset() > cursor.printed) {
      terminal.notice(
          "%s of the %s of %s were rotated away (the node's 'containers.maxLog')"
              .formatted(Sizes.format(chunk.offset() - cursor.printed), stream, nameOf(container)));
      cursor.printed = chunk.offset();
      cursor.skipped = true;
    }
    return Buffer.buffer(chunk.bytes());
  }

  /** Returns how many of the bytes it used. A line longer than a chunk has to go out in pieces. */
  private int writeLines(ContainerReport container, LogStream stream, byte[] chunk, boolean last) {
    byte[] label =
        terminal.isInteractive(stream) ? (nameOf(container) + " | ").getBytes(UTF_8) : new byte[0];
    ByteArrayOutputStream lines = new ByteArrayOutputStream();
    int used = 0;
    for (int at = 0; at < chunk.length; at++) {
      boolean atEnd =
          at == chunk.length - 1 && (last || (used == 0 && chunk.length == CHUNK_BYTES));
      if (chunk[at] == '\n' || atEnd) {
        lines.writeBytes(label);
        lines.write(chunk, used, at + 1 - used);
        used = at + 1;
      }
    }
    if (last && chunk[chunk.length - 1] != '\n') {
      lines.write('\n');
    }
    terminal.write(stream, lines.toByteArray());
    return used;
  }

  private void giveUp(ContainerReport container, Refusal cause) {
    givenUp.add(container.id());
    whole &= !Integer.valueOf(0).equals(container.exitCode());
    terminal.notice("output of " + nameOf(container) + " is missing: " + cause.getMessage());
  }

  private static String nameOf(ContainerReport container) {
    return Objects.toString(container.task(), "master");
  }
}
