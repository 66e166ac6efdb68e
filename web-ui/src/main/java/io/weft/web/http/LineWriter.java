package io.weft.web.http;

import io.vertx.core.buffer.Buffer;
import io.weft.api.Refusal;

/**
 * Writes a stream whose lines cannot wait for the client. Unsent lines beyond what the stream was
 * charged at its start count against its user's quota, and the client is dropped when that quota is
 * used up.
 */
public final class LineWriter {
  private final Exchange exchange;
  private long unsentBytes;

  public LineWriter(Exchange exchange) {
    this.exchange = exchange;
  }

  public void write(Buffer line) {
    try {
      Runnable release =
          unsentBytes + line.length() > RequestLimits.STREAM_BYTES
              ? exchange.take(line.length())
              : () -> {};
      unsentBytes += line.length();
      exchange
          .lines()
          .write(line)
          .onComplete(
              left -> {
                unsentBytes -= line.length();
                release.run();
              });
    } catch (Refusal full) {
      exchange.fail(full);
    }
  }
}
