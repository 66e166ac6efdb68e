package io.weft.proxy;

import java.util.HashMap;
import java.util.Map;

/**
 * An amount that all ports draw on. Beyond the limit there is a reserve for the ports that hold
 * little, so that one port's clients cannot shut out the other ports'.
 */
final class SharedLimit {
  private static final int RESERVE_SHARE = 8;
  private static final int LITTLE_SHARE = 32;

  private final Map<Listener, Long> held = new HashMap<>();
  private final long limit;
  private long total;

  SharedLimit(long limit) {
    this.limit = limit;
  }

  boolean fits(Listener port, long amount) {
    return total + amount <= limit
        || (total + amount <= limit + limit / RESERVE_SHARE
            && held.getOrDefault(port, 0L) + amount <= limit / LITTLE_SHARE);
  }

  /** A negative amount is given back. */
  void take(Listener port, long amount) {
    total += amount;
    if (held.merge(port, amount, Long::sum) == 0) {
      held.remove(port);
    }
  }
}
