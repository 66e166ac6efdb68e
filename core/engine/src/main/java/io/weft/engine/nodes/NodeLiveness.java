package io.weft.engine.nodes;

import io.weft.api.Durations;
import io.weft.engine.decision.EngineLimits;
import io.weft.engine.decision.Ledger;
import io.weft.engine.state.Node;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;

/**
 * Who has been heard from lately, and who takes work. None of this is journaled: only the verdict
 * that a node is lost.
 */
public final class NodeLiveness {
  private static final int MISSED_HEARTBEATS_BEFORE_SUSPICION = 3;

  private static final long OWN_PAUSE_MILLIS = 2000;
  private static final int MIN_NODES_FOR_MASS_SILENCE = 3;

  private final EngineLimits limits;
  private final NodeHealth health;
  private final LaunchFailureTracker launchFailures;
  private final NodeServiceApps serviceApps;
  private final Map<String, Long> silentMillis = new LinkedHashMap<>();
  private final Set<String> inSession = new HashSet<>();
  private final Set<String> deregistered = new HashSet<>();

  /**
   * Until it has run out, the nodes may still be looking for this ResourceManager, so none is lost.
   */
  private long graceMillis;

  /**
   * For how long most nodes have been silent, or -1. The fault is then more likely the network's
   * than theirs.
   */
  private long massSilenceMillis = -1;

  public NodeLiveness(Ledger ledger, EngineLimits limits) {
    this.limits = limits;
    this.health = new NodeHealth(ledger);
    this.launchFailures = new LaunchFailureTracker(ledger);
    this.serviceApps = new NodeServiceApps(ledger);
    ledger.state().nodes().stream()
        .filter(node -> !node.isLost())
        .forEach(node -> silentMillis.put(node.id(), 0L));
    if (!silentMillis.isEmpty()) {
      beginGrace();
    }
  }

  public NodeHealth health() {
    return health;
  }

  public LaunchFailureTracker launchFailures() {
    return launchFailures;
  }

  public NodeServiceApps serviceApps() {
    return serviceApps;
  }

  /** Whether a node has yet to say what it holds to this ResourceManager, and still has time to. */
  public boolean awaits(String node) {
    return graceMillis > 0 && !hasSession(node) && !deregistered.contains(node);
  }

  public boolean hasSession(String node) {
    return inSession.contains(node);
  }

  /** A node stops getting work well before it is lost, since that work would only have to wait. */
  public boolean isInTouch(String node) {
    return hasSession(node) && !isSuspicious(silentMillis.getOrDefault(node, 0L));
  }

  /** Why a node that is not lost is out of touch. */
  public String whyOutOfTouch(String node) {
    if (deregistered.contains(node)) {
      return "its NodeManager was stopped";
    }
    return hasSession(node)
        ? "it has been silent for " + silentMillis.getOrDefault(node, 0L) / 1000 + "s"
        : "it has not joined this ResourceManager since one of them started, or their connection broke";
  }

  /** Says that no node is being replaced because most are silent. */
  public Optional<String> alert() {
    return massSilenceMillis < 0 || massSilenceMillis >= limits.massLossGrace().toMillis()
        ? Optional.empty()
        : Optional.of(
            "%d of %d nodes are silent at once, so their containers are not replaced for up to %s; check the network"
                .formatted(
                    silentNodes(), silentMillis.size(), Durations.format(limits.massLossGrace())));
  }

  /** Whether some have yet to find this ResourceManager, and still have time to. */
  public boolean awaitsNodes() {
    return graceMillis > 0 && inSession.size() < silentMillis.size();
  }

  public boolean takesWork(Node node) {
    return isInTouch(node.id())
        && !node.isDraining()
        && health.problemOf(node.id()).isEmpty()
        && launchFailures.whySetAside(node.id()).isEmpty();
  }

  public void onHeartbeat(String node) {
    inSession.add(node);
    deregistered.remove(node);
    silentMillis.put(node, 0L);
  }

  public void deregister(String node) {
    deregistered.add(node);
  }

  public void endSession(String node) {
    inSession.remove(node);
  }

  /**
   * Lets time pass, reports each node that thereby falls out of touch, and returns those that are
   * lost.
   */
  public List<String> tick(long millis, Consumer<String> suspected) {
    if (millis > Math.min(OWN_PAUSE_MILLIS, limits.nodeTimeout().toMillis() / 2)) {
      beginGrace(); // It was this ResourceManager that was away.
      return List.of();
    }
    graceMillis -= millis;
    for (Map.Entry<String, Long> silence : silentMillis.entrySet()) {
      String node = silence.getKey();
      boolean wasInTouch = isInTouch(node);
      silence.setValue(silence.getValue() + millis);
      if (wasInTouch && !isInTouch(node)) {
        suspected.accept(node);
      }
    }
    watchForMassSilence(millis);
    List<String> lost =
        graceMillis >= 0 || alert().isPresent()
            ? List.of()
            : silentMillis.entrySet().stream()
                .filter(silence -> silence.getValue() > allowedSilenceMillis(silence.getKey()))
                .map(Map.Entry::getKey)
                .toList();
    lost.forEach(silentMillis::remove);
    lost.forEach(inSession::remove);
    lost.forEach(deregistered::remove);
    return lost;
  }

  private long allowedSilenceMillis(String node) {
    return limits.nodeTimeout().toMillis()
        + (deregistered.contains(node) ? limits.restartGrace().toMillis() : 0);
  }

  private void watchForMassSilence(long millis) {
    long silent = silentNodes();
    int all = silentMillis.size();
    // With two nodes of two there is nowhere to replace anything, so waiting costs nothing.
    if (2 * silent > all && (silent >= MIN_NODES_FOR_MASS_SILENCE || (silent == all && all > 1))) {
      massSilenceMillis = Math.max(0, massSilenceMillis) + millis;
    } else {
      if (alert().isPresent()) {
        graceMillis =
            Math.max(graceMillis, limits.nodeTimeout().toMillis()); // They come back one by one.
      }
      massSilenceMillis = -1;
    }
  }

  private long silentNodes() {
    return silentMillis.values().stream().filter(this::isSuspicious).count();
  }

  private boolean isSuspicious(long silenceMillis) {
    return silenceMillis > MISSED_HEARTBEATS_BEFORE_SUSPICION * limits.heartbeatMillis();
  }

  private void beginGrace() {
    graceMillis = limits.restartGrace().plus(limits.nodeTimeout()).toMillis();
  }
}
