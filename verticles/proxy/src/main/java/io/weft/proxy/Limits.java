package io.weft.proxy;

import io.weft.api.Sizes;
import java.time.Duration;

/**
 * The bounds that keep the proxy within its memory.
 *
 * @param connections the clients' connections, over all ports
 * @param requestBytes the estimated memory of all open requests
 * @param inputBytes what clients have sent and the proxy cannot pass on yet, such as half a head
 * @param stalledBytes the estimated memory of all transfers whose receivers take no more
 * @param idle how long a connection may take to bring its next request's head
 * @param silence how long a client may send nothing of a body, or take nothing of a reply
 * @param reply how long an instance may take to begin a reply, or to go on after a half-close
 * @param tcpWait how long a TCP connection waits for an instance
 * @param keep how long an idle connection to an instance is kept. Servers close theirs after 2 s or
 *     more, and must not do so just as a request leaves.
 */
record Limits(
    int connections,
    long requestBytes,
    long inputBytes,
    long stalledBytes,
    Duration idle,
    Duration silence,
    Duration reply,
    Duration tcpWait,
    Duration keep) {
  private static final int CONNECTIONS = 4096;
  private static final long REQUEST_BYTES = 16 * Sizes.MIB;
  private static final long INPUT_BYTES = 6 * Sizes.MIB;
  private static final long STALLED_BYTES = 16 * Sizes.MIB;
  private static final Duration IDLE = Duration.ofSeconds(75);
  private static final Duration SILENCE = Duration.ofSeconds(60);
  private static final Duration REPLY = Duration.ofMinutes(5);
  private static final Duration TCP_WAIT = Duration.ofSeconds(10);
  private static final Duration KEEP = Duration.ofSeconds(1);

  /** The heap of a JVM with 256 MiB, for which the amounts above are right. */
  private static final double DEFAULT_HEAP_BYTES = 100 * Sizes.MIB;

  /** The most that one read takes from a socket. */
  static final int READ_BYTES = 16 << 10;

  static final int LINE_BYTES = 16 << 10;
  static final int HEADER_BYTES = 32 << 10;
  static final int HEADERS = 200;

  /** The streams on one HTTP/2 connection. */
  static final int STREAMS = 100;

  /** The connections that have wide buffers in the kernel at one time. */
  static final int WIDE_CONNECTIONS = 32;

  /** One service's held requests get one part in this many of the connections and the memory. */
  private static final int HELD_SHARE = 4;

  /** The requests and connections that may wait for an instance of one service. */
  int held() {
    return Math.max(1, connections / HELD_SHARE);
  }

  long heldBytes() {
    return requestBytes / HELD_SHARE;
  }

  /** Scales the amounts, in quarters, to a JVM that has more or less memory. */
  static Limits forHeap(long heapBytes) {
    long quarters = Math.max(1, Math.round(4 * heapBytes / DEFAULT_HEAP_BYTES));
    return new Limits(
        Math.toIntExact(CONNECTIONS * quarters / 4),
        REQUEST_BYTES * quarters / 4,
        INPUT_BYTES * quarters / 4,
        STALLED_BYTES * quarters / 4,
        IDLE,
        SILENCE,
        REPLY,
        TCP_WAIT,
        KEEP);
  }
}
