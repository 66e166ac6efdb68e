package io.weft.cli.stdin;

import io.weft.api.Sizes;
import io.weft.cli.terminal.BlockingInput;
import io.weft.protocol.Blob;
import io.weft.protocol.StdinWrite;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.ReadableByteChannel;
import java.time.Duration;
import java.util.Arrays;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * A pipe, a socket or a terminal. A thread reads a little ahead of the task, into a ring that keeps
 * the latest bytes.
 */
final class StreamSource implements InputSource {
  static final int KEPT_BYTES = 8 << 20;

  private static final int READ_AHEAD_BYTES = 2 * StdinWrite.MAX_BYTES;
  private static final int READ_BYTES = 64 << 10;

  /**
   * Ctrl-C ends a whole pipeline, so the input may end just before this command gets its own
   * signal. An end is therefore held back for this long.
   */
  private static final Duration END_DELAY = Duration.ofMillis(100);

  private final ReadableByteChannel channel;
  private final boolean isTerminal;
  private byte[] ring = new byte[0];
  private long length;
  private long wanted;
  private boolean ended;
  private boolean stopped;
  private @Nullable IOException failure;

  private StreamSource(ReadableByteChannel channel, boolean isTerminal) {
    this.channel = channel;
    this.isTerminal = isTerminal;
  }

  static StreamSource start(ReadableByteChannel channel, boolean isTerminal) {
    StreamSource source = new StreamSource(channel, isTerminal);
    Thread reader = new Thread(source::fill, "weft-stdin-reader");
    reader.setDaemon(true);
    reader.start();
    return source;
  }

  @Override
  public synchronized Piece read(long offset, int maxBytes, Duration patience)
      throws IOException, InterruptedException {
    wanted = offset;
    notifyAll();
    long deadline = System.nanoTime() + patience.toNanos();
    while (offset >= length
        && !ended
        && !stopped
        && failure == null
        && deadline - System.nanoTime() > 0) {
      TimeUnit.NANOSECONDS.timedWait(this, deadline - System.nanoTime());
    }
    if (failure != null) {
      throw failure;
    }
    if (offset < length - KEPT_BYTES) {
      throw new IOException(
          "a new attempt needs it from its start, and only the last %s of a pipe are kept; redirect it from a file to allow retries"
              .formatted(Sizes.format(KEPT_BYTES)));
    }
    int at = (int) (offset % KEPT_BYTES);
    int count = (int) Math.min(Math.min(maxBytes, KEPT_BYTES - at), length - offset);
    return new Piece(
        new Blob(count > 0 ? Arrays.copyOfRange(ring, at, at + count) : new byte[0]),
        ended && offset + count == length);
  }

  /** Closing the channel ends a blocked read, for which the exiting JVM would otherwise wait. */
  @Override
  public void stop() throws IOException {
    synchronized (this) {
      stopped = true;
      notifyAll();
    }
    channel.close();
  }

  @Override
  public void giveBack(long consumed) {
    // What was read from a stream cannot be put back.
  }

  private void fill() {
    ByteBuffer bytes = ByteBuffer.allocate(READ_BYTES);
    try {
      while (awaitRoom() && BlockingInput.read(channel, bytes.clear(), isTerminal) > 0) {
        append(bytes.flip());
      }
      LockSupport.parkNanos(END_DELAY.toNanos());
      finish(null);
    } catch (IOException e) {
      finish(e);
    } catch (InterruptedException e) {
      finish(new IOException("the command was interrupted", e));
    }
  }

  private synchronized boolean awaitRoom() throws InterruptedException {
    while (length - wanted >= READ_AHEAD_BYTES && !stopped) {
      wait();
    }
    return !stopped;
  }

  private synchronized void append(ByteBuffer bytes) {
    if (ring.length == 0) {
      ring = new byte[KEPT_BYTES];
    }
    while (bytes.hasRemaining()) {
      int at = (int) (length % KEPT_BYTES);
      int count = Math.min(bytes.remaining(), KEPT_BYTES - at);
      bytes.get(ring, at, count);
      length += count;
    }
    notifyAll();
  }

  private synchronized void finish(@Nullable IOException cause) {
    if (!stopped) {
      failure = cause;
      ended = cause == null;
      notifyAll();
    }
  }
}
