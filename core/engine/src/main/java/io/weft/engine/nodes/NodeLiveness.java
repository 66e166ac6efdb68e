package io.weft.engine.nodes;

import io.weft.api.Durations;
import io.weft.engine.decision.Effect;
import io.weft.engine.decision.EngineLimits;
import io.weft.engine.decision.Ledger;
import io.weft.engine.state.Node;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * Tracks how long each node has been silent, and which nodes take work. Heartbeats are never
 * journaled; only the loss of a node is.
 */
public final class NodeLiveness {
  private static final int MISSED_HEARTBEATS_BEFORE_SUSPICION = 3;

  private static final long OWN_PAUSE_MILLIS = 2000;
  private static final int MIN_NODES_FOR_MASS_SILENCE = 3;

  private final Ledger ledger;
  private final EngineLimits limits;
  private final NodeHealth health;
  private final LaunchFailureTracker launchFailures;
  private final NodeServiceApps serviceApps;
  private final Map<String, Long> silentMillis = new LinkedHashMap<>();
  private final Set<String> inSession = new HashSet<>();
  private final Set<String> deregistered = new HashSet<>();
  private final Set<String> heardInTick = new HashSet<>();

  /**
   * The grace that is left. During the grace, nodes may still be looking for this ResourceManager,
   * so none is declared lost.
   */
  private long graceMillis;

  /**
   * For how long most nodes have been silent, or -1 if they are not. Such a silence is more likely
   * the network's fault than the nodes'.
   */
  private long massSilenceMillis = -1;

  private long sinceLastJoinMillis;

  public NodeLiveness(Ledger ledger, EngineLimits limits) {
    this.ledger = ledger;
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

  /** Whether a node has yet to join this ResourceManager, and still has time to do so. */
  public boolean awaits(String node) {
    return graceMillis > 0 && !hasSession(node) && !deregistered.contains(node);
  }

  private boolean hasSession(String node) {
    return inSession.contains(node);
  }

  /**
   * Whether a node has a session and a recent heartbeat. A node falls out of touch, and gets no
   * more work, well before it is lost, since that work would only wait.
   */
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

  /** The alert's text, while most nodes are silent and so none is declared lost. */
  private Optional<String> alert() {
    return massSilenceMillis < 0 || massSilenceMillis >= limits.massLossGrace().toMillis()
        ? Optional.empty()
        : Optional.of(
            "%d of %d nodes are silent at once, so their containers are not replaced for up to %s; check the network"
                .formatted(
                    silentNodes(), silentMillis.size(), Durations.format(limits.massLossGrace())));
  }

  /** Whether some nodes have yet to join this ResourceManager, and still have time to do so. */
  public boolean awaitsNodes() {
    return graceMillis > 0 && inSession.size() < silentMillis.size();
  }

  public boolean takesWork(Node node) {
    return isInTouch(node.id())
        && !node.isDraining()
        && health.problemOf(node.id()).isEmpty()
        && launchFailures.whySetAside(node.id()).isEmpty();
  }

  void openSession(String node) {
    inSession.add(node);
    sinceLastJoinMillis = 0;
    resetSilence(node);
    ledger.nodeChanged(node);
  }

  /**
   * Notes the heartbeat of a node that is in touch. Returns false, and does nothing, for any other.
   */
  public boolean tryHeartbeat(String node) {
    boolean inTouch = isInTouch(node);
    if (inTouch) {
      resetSilence(node);
    }
    return inTouch;
  }

  /** Notes a message from a node. Returns false, and does nothing, if the node has no session. */
  public boolean onHeartbeat(String node) {
    if (!hasSession(node)) {
      return false;
    }
    if (!isInTouch(node)) {
      ledger.nodeChanged(node);
    }
    resetSilence(node);
    return true;
  }

  /**
   * Notes heartbeats that came at some time since the last tick. The next tick adds nothing to
   * these nodes' silence, so that no node is lost sooner than the timeout after its last heartbeat.
   */
  public void onHeartbeats(List<String> nodes) {
    for (String node : nodes) {
      // The heartbeat has renewed the node's leases, even if its session has broken since.
      if (!onHeartbeat(node)) {
        silentMillis.replace(node, 0L);
      }
      heardInTick.add(node);
    }
  }

  /** Ends the session of a node that stops on purpose, and gives it the restart grace to return. */
  public void deregister(String node) {
    endSession(node);
    deregistered.add(node);
  }

  public void endSession(String node) {
    inSession.remove(node);
    ledger.nodeChanged(node);
  }

  /**
   * Lets time pass, raises or clears the alert about silent nodes, and returns the nodes that are
   * lost.
   */
  List<String> tick(long millis) {
    boolean alerted = alert().isPresent();
    List<String> lost = countSilence(millis);
    heardInTick.clear();
    Optional<String> alert = alert();
    if (alert.isPresent() != alerted) {
      ledger.emit(
          alerted
              ? new Effect.ClearAlert(Effect.Alert.SILENT_NODES)
              : new Effect.RaiseAlert(Effect.Alert.SILENT_NODES, alert.orElseThrow()));
    }
    return lost;
  }

  private void resetSilence(String node) {
    deregistered.remove(node);
    silentMillis.put(node, 0L);
  }

  /** Adds to every node's silence, and returns the nodes that have been silent for too long. */
  private List<String> countSilence(long millis) {
    if (millis > Math.min(OWN_PAUSE_MILLIS, limits.nodeTimeout().toMillis() / 2)) {
      beginGrace(); // This ResourceManager was paused, so the silence is not the nodes' fault.
      return List.of();
    }
    graceMillis -= millis;
    for (Map.Entry<String, Long> silence : silentMillis.entrySet()) {
      String node = silence.getKey();
      boolean wasInTouch = isInTouch(node);
      silence.setValue(silence.getValue() + (heardInTick.contains(node) ? 0 : millis));
      if (wasInTouch && !isInTouch(node)) {
        ledger.nodeChanged(node);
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
    sinceLastJoinMillis += millis;
    if (graceMillis > 0 && massSilenceMillis < 0 && !isSuspicious(sinceLastJoinMillis)) {
      return; // The nodes of a large cluster are still taking their turns to join.
    }
    long silent = silentNodes();
    int all = silentMillis.size();
    // If all nodes are silent, even just two, nothing can be replaced, so waiting costs nothing.
    if (2 * silent > all && (silent >= MIN_NODES_FOR_MASS_SILENCE || (silent == all && all > 1))) {
      massSilenceMillis = Math.max(0, massSilenceMillis) + millis;
    } else {
      if (alert().isPresent()) {
        // The nodes come back one by one, so the later ones need some more time.
        graceMillis = Math.max(graceMillis, limits.nodeTimeout().toMillis());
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

  /**
   * How much longer a node must stay silent before an administrator may declare it lost. A node
   * that has not said that it stops may be about to join. With {@code leased}, the node also has
   * at-most-one containers, whose leases are sure to have run out only after the node timeout.
   */
  long millisUntilRemovable(String node, boolean leased) {
    long neededMillis =
        leased
            ? limits.nodeTimeout().toMillis()
            : deregistered.contains(node)
                ? 0
                : MISSED_HEARTBEATS_BEFORE_SUSPICION * limits.heartbeatMillis();
    return neededMillis - silentMillis.getOrDefault(node, 0L);
  }

  /** Stops counting the silence of a node that is declared lost before its time. */
  void remove(String node) {
    silentMillis.remove(node);
    inSession.remove(node);
    deregistered.remove(node);
  }
}
