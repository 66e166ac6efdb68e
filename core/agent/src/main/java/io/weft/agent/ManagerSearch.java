package io.weft.agent;

import io.weft.protocol.Loop;
import io.weft.protocol.transport.Transport;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Random;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Chooses which ResourceManager a node tries next, and when. The node goes round them all, and then
 * pauses, for longer as the search goes on. A new active ResourceManager announces itself, so the
 * pauses delay no takeover.
 */
final class ManagerSearch {
  private static final long MIN_PAUSE_MILLIS = 200;
  private static final long MAX_PAUSE_MILLIS = 3000;

  /** Nothing is announced to a node that has never joined. */
  private static final long MAX_FIRST_PAUSE_MILLIS = 400;

  /** A search that takes longer than a takeover may be using addresses that are out of date. */
  private static final long REFRESH_AFTER_MILLIS = 3000;

  private final Deque<String> round = new ArrayDeque<>();
  private final Loop loop;
  private final Transport transport;
  private final Random random;
  private @Nullable String lastActive;
  private long beganAtMillis;

  ManagerSearch(Loop loop, Transport transport, Random random) {
    this.loop = loop;
    this.transport = transport;
    this.random = random;
    this.beganAtMillis = loop.uptimeMillis();
  }

  /** Begins a new search, whose rounds start with a ResourceManager that was active just now. */
  void beginAt(String active) {
    lastActive = active;
    beganAtMillis = loop.uptimeMillis();
    round.clear();
  }

  /**
   * Begins a new search, which first tries all but a ResourceManager that has stopped answering.
   */
  void beginAfter(String silent) {
    beginAt(silent);
    transport.managers().stream().filter(other -> !other.equals(silent)).forEach(round::add);
  }

  String next() {
    if (round.isEmpty()) {
      Stream.concat(Stream.ofNullable(lastActive), transport.managers().stream())
          .distinct()
          .forEach(round::add);
      if (loop.uptimeMillis() - beganAtMillis > REFRESH_AFTER_MILLIS) {
        transport.refreshManagers();
      }
    }
    return round.remove();
  }

  /** How long to wait before the next try. Chance keeps the nodes from coming all at once. */
  long pauseMillis() {
    long pause =
        Math.min(
            lastActive == null ? MAX_FIRST_PAUSE_MILLIS : MAX_PAUSE_MILLIS,
            MIN_PAUSE_MILLIS + (loop.uptimeMillis() - beganAtMillis) / 2);
    return round.isEmpty() ? random.nextLong(pause / 2, pause) : 0;
  }
}
