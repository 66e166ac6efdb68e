package io.weft.cli.client;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.vertx.core.Future;
import io.weft.protocol.logs.LogChunk;
import io.weft.sdk.internal.LogCalls;
import java.util.function.Consumer;
import java.util.function.IntFunction;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;

/** How far one log has been printed. */
final class LogCursor {
  /** The size of a read ahead. Many are under way at once, and count against the user's quota. */
  private static final int AHEAD_BYTES = 64 << 10;

  /** Reads at most {@code limit} bytes of the log. */
  interface Source {
    Future<LogCalls.Reply> read(long offset, int limit);
  }

  /** If this is null, bytes are printed as they arrive. */
  private final @Nullable LineAssembler lines;

  private final Consumer<byte[]> out;
  private final Source source;
  private final LongConsumer onGap;

  /** Reads the log's last lines, for as long as the cursor has yet to find them. */
  private @Nullable IntFunction<Future<LogCalls.Reply>> tail;

  private @Nullable Future<LogCalls.Reply> ahead;
  private long offset;

  /**
   * With a {@code label}, even an empty one, the log is printed in whole lines. {@code onGap} is
   * told how many bytes were rotated away before they could be read.
   */
  LogCursor(Source source, @Nullable String label, Consumer<byte[]> out, LongConsumer onGap) {
    this.source = source;
    this.lines = label == null ? null : new LineAssembler(label.getBytes(UTF_8), out);
    this.out = out;
    this.onGap = onGap;
  }

  /** Makes the cursor begin wherever this read does, which is given its limit in bytes. */
  void beginAtTail(IntFunction<Future<LogCalls.Reply>> read) {
    tail = read;
  }

  long offset() {
    return offset;
  }

  boolean seeksTail() {
    return tail != null;
  }

  /** Begins the next read, so that its answer is there when this log has its turn. */
  void readAhead() {
    if (ahead == null) {
      ahead = read(AHEAD_BYTES);
    }
  }

  /** Prints the next chunk, and returns it. */
  LogChunk printNext() {
    // A read that failed before its turn says nothing of whether the node answers now.
    Future<LogCalls.Reply> next =
        ahead == null || ahead.failed() ? read(LogChunk.MAX_BYTES) : ahead;
    ahead = null;
    LogCalls.Reply reply = next.await();
    LogChunk chunk = reply.chunk();
    if (chunk.offset() > reply.wantedOffset()) {
      endLine();
      onGap.accept(chunk.offset() - reply.wantedOffset());
    }
    if (lines == null) {
      out.accept(chunk.bytes());
    } else {
      lines.add(chunk.bytes());
    }
    tail = null;
    offset = chunk.end();
    return chunk;
  }

  /** Ends an unfinished line, so that another task's output does not continue it. */
  void endLine() {
    if (lines != null) {
      lines.endLine();
    }
  }

  private Future<LogCalls.Reply> read(int limit) {
    return tail == null ? source.read(offset, limit) : tail.apply(limit);
  }
}
