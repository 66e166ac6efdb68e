package io.weft.simulator;

import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * The simulated network. It loses, delays and repeats packets, and may be cut in either direction
 * between any two hosts.
 */
final class VirtualNetwork {
  private final Map<List<Host>, Integer> cuts = new HashMap<>();
  private final Timeline time;
  private double loss;
  private double repeats;
  private double delays;

  VirtualNetwork(Timeline time) {
    this.time = time;
  }

  /** Sets the fractions of packets that are lost, repeated and late. */
  void degrade(double lost, double repeated, double late) {
    loss = lost;
    repeats = repeated;
    delays = late;
  }

  /**
   * Cuts a link in one direction, and returns the action that undoes this cut. Cuts may overlap,
   * and the link works again when all are undone.
   */
  Runnable cut(Host from, Host to) {
    List<Host> link = List.of(from, to);
    cuts.merge(link, 1, Integer::sum);
    return () -> cuts.computeIfPresent(link, (same, count) -> count == 1 ? null : count - 1);
  }

  boolean isCut(Host from, Host to) {
    return !cuts.isEmpty() && cuts.containsKey(List.of(from, to));
  }

  /**
   * Sends a packet. {@code arrival} runs when it arrives, even if the process at the far end is
   * paused or gone.
   */
  void send(Host from, Host to, Runnable arrival) {
    if (isCut(from, to) || time.chance(loss)) {
      return;
    }
    for (int copies = time.chance(repeats) ? 2 : 1; copies > 0; copies--) {
      time.after(1 + time.random().nextInt(time.chance(delays) ? 2500 : 3), arrival);
    }
  }
}
