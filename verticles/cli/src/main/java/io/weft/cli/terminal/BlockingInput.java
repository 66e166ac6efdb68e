package io.weft.cli.terminal;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.ReadableByteChannel;
import java.time.Duration;
import java.util.concurrent.locks.LockSupport;

/** Reads standard input, and waits where a plain read would not. */
public final class BlockingInput {

  private static final Duration POLL = Duration.ofMillis(50);

  private BlockingInput() {}

  /**
   * Reads at least one byte, or returns -1 at the end. The launcher script ignores SIGTTIN. So
   * reading a terminal fails while the command is in the background, and works again after {@code
   * fg}.
   */
  public static int read(ReadableByteChannel channel, ByteBuffer bytes, boolean isTerminal)
      throws IOException {
    while (true) {
      try {
        int count = channel.read(bytes);
        // Another program may have left the descriptor non-blocking.
        if (count != 0) {
          return count;
        }
      } catch (IOException e) {
        if (!isTerminal || !channel.isOpen()) {
          throw e;
        }
      }
      LockSupport.parkNanos(POLL.toNanos());
    }
  }
}
