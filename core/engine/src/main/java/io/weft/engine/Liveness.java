package io.weft.engine;

import io.weft.engine.state.ClusterState;
import io.weft.engine.state.Node;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Consumer;

/**
 * Who has been heard from lately. None of this is journaled: only the verdict that a node is lost.
 */
final class Liveness {
  private static final int MISSED_HEARTBEATS_BEFORE_SUSPICION = 3;

  private static final long OWN_PAUSE_MILLIS = 2000;

  private final Limits limits;
  private final NavigableMap<String, Long> silentMillis = new TreeMap<>();
  private final Set<String> inSession = new HashSet<>();

  /**
   * Until it has run out, the nodes may still be looking for this ResourceManager, so none is lost.
   */
  private long graceMillis;

  Liveness(ClusterState state, Limits limits) {
    this.limits = limits;
    state.nodes().stream()
        .filter(node -> !node.isLost())
        .forEach(node -> silentMillis.put(node.id(), 0L));
    if (!silentMillis.isEmpty()) {
      beginGrace();
    }
  }

  boolean hasSession(String node) {
    return inSession.contains(node);
  }

  /** A node stops getting work well before it is lost, since that work would only have to wait. */
  boolean isHealthy(String node) {
    return hasSession(node)
        && silentMillis.getOrDefault(node, 0L)
            <= MISSED_HEARTBEATS_BEFORE_SUSPICION * limits.heartbeatMillis();
  }

  boolean takesWork(Node node) {
    return isHealthy(node.id()) && !node.isDraining();
  }

  void heard(String node) {
    inSession.add(node);
    silentMillis.put(node, 0L);
  }

  void endSession(String node) {
    inSession.remove(node);
  }

  /**
   * Lets time pass, reports each node that thereby stops being healthy, and returns those that are
   * lost.
   */
  List<String> elapse(long millis, Consumer<String> suspected) {
    if (millis > Math.min(OWN_PAUSE_MILLIS, limits.nodeTimeout().toMillis() / 2)) {
      beginGrace(); // It was this ResourceManager that was away.
      return List.of();
    }
    graceMillis -= millis;
    List<String> lost = new ArrayList<>();
    for (Map.Entry<String, Long> silence : silentMillis.entrySet()) {
      String node = silence.getKey();
      boolean wasHealthy = isHealthy(node);
      silence.setValue(silence.getValue() + millis);
      if (wasHealthy && !isHealthy(node)) {
        suspected.accept(node);
      }
      if (graceMillis < 0 && silence.getValue() > limits.nodeTimeout().toMillis()) {
        lost.add(node);
      }
    }
    lost.forEach(silentMillis::remove);
    lost.forEach(inSession::remove);
    return lost;
  }

  private void beginGrace() {
    graceMillis = limits.restartGrace().plus(limits.nodeTimeout()).toMillis();
  }
}
