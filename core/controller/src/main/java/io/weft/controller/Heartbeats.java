package io.weft.controller;

import static java.util.Objects.requireNonNull;

import io.weft.protocol.Loop;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicBoolean;

/**
 * Takes the nodes' heartbeats on any thread, so that the engine's thread only collects the names
 * once in each tick.
 *
 * <p>An acknowledgement renews a node's leases, so it must never reach a node that the engine is
 * about to declare lost. A heartbeat is thus taken here only if the one before it was recent.
 */
final class Heartbeats {
  /** What is known of one node's session. */
  private static final class Pulse {
    final String node;
    final String session;
    final AtomicBoolean uncollected = new AtomicBoolean();
    volatile long recentUntilMillis = Long.MIN_VALUE;

    Pulse(String node, String session) {
      this.node = node;
      this.session = session;
    }
  }

  private final Map<String, Pulse> pulses = new ConcurrentHashMap<>();
  private final Queue<Pulse> heard = new ConcurrentLinkedQueue<>();
  private final Loop loop;
  private final long recentMillis;

  Heartbeats(Loop loop, long nodeTimeoutMillis) {
    this.loop = loop;
    this.recentMillis = nodeTimeoutMillis / 2;
  }

  void open(String node, String session) {
    pulses.put(node, new Pulse(node, session));
  }

  void close(String node) {
    pulses.remove(node);
  }

  /** Returns false, and does nothing, if the engine has to see this heartbeat. */
  boolean tryTake(String node, String session) {
    Pulse pulse = pulses.get(node);
    long nowMillis = loop.uptimeMillis();
    boolean taken =
        pulse != null && pulse.session.equals(session) && nowMillis < pulse.recentUntilMillis;
    if (taken) {
      note(requireNonNull(pulse), nowMillis);
    }
    return taken;
  }

  /** Notes a batch from a node that the engine has just found to be in touch. */
  void onBatch(String node) {
    note(requireNonNull(pulses.get(node)), loop.uptimeMillis());
  }

  /** Returns the nodes that were heard since the last call. */
  List<String> collect() {
    List<String> nodes = new ArrayList<>();
    for (Pulse pulse = heard.poll(); pulse != null; pulse = heard.poll()) {
      pulse.uncollected.set(false);
      nodes.add(pulse.node);
    }
    return nodes;
  }

  private void note(Pulse pulse, long nowMillis) {
    pulse.recentUntilMillis = nowMillis + recentMillis;
    if (!pulse.uncollected.getAndSet(true)) {
      heard.add(pulse);
    }
  }
}
