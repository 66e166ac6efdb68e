package io.weft.engine.alerts;

import io.weft.api.AlertEvent;
import io.weft.engine.decision.EngineLimits;
import io.weft.engine.decision.EventRecorder;
import io.weft.engine.decision.Ledger;
import io.weft.engine.nodes.NodeLiveness;
import io.weft.engine.state.ClusterState;
import io.weft.engine.state.Entry;
import io.weft.engine.state.Incident;
import io.weft.engine.state.Incident.Scope;
import io.weft.engine.state.Node;
import io.weft.protocol.FeatureLevel;
import io.weft.protocol.session.NodeEvent;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;

/**
 * Decides when the operators' webhooks are told of the cluster's problems. Each problem is an
 * {@link Incident}, which stays open until the problem has stayed away for a while. The incidents
 * of many nodes share one alert.
 */
final class ClusterAlerts {
  static final Duration GATHER_TIME = Duration.ofSeconds(5);
  static final Duration TIME_BETWEEN_ALERTS = Duration.ofMinutes(1);
  static final Duration RESOLVE_AFTER = Duration.ofMinutes(5);
  private static final int SUBJECTS_IN_A_MESSAGE = 10;
  private static final long LOOK_MILLIS = 1000;

  /** The subject of {@code no-standby}, which must stay the same through a takeover. */
  private static final String ALL_MANAGERS = "ResourceManagers";

  private enum Status {
    /** The problem is still there, or nobody can tell. */
    PRESENT,
    ABSENT,
    /** Its subject has been taken out of the cluster. */
    MOOT
  }

  /** The incidents that may share an alert. */
  private record Topic(AlertEvent event, Scope scope, boolean resolved) {}

  /** When each topic with news may be sent, by this engine's clock. */
  private final Map<Topic, Long> dueMillis = new HashMap<>();

  private final Map<Topic, Long> sentMillis = new HashMap<>();
  private final Map<Incident.Key, Long> lastPresentMillis = new HashMap<>();
  private final Ledger ledger;
  private final ClusterState state;
  private final NodeLiveness liveness;
  private final Notifier notifier;
  private final EngineLimits limits;
  private boolean hasTakenOver;
  private long clockMillis;
  private long nextLookMillis;
  private long standbySeenMillis;

  ClusterAlerts(Ledger ledger, NodeLiveness liveness, Notifier notifier, EngineLimits limits) {
    this.ledger = ledger;
    this.state = ledger.state();
    this.liveness = liveness;
    this.notifier = notifier;
    this.limits = limits;
    // A new cluster's first engine has no predecessor that nodes could have joined.
    this.hasTakenOver = !state.nodes().isEmpty();
  }

  void tick(long elapsedMillis) {
    clockMillis += elapsedMillis;
  }

  /** A drained node is expected to go. */
  void onNodeLost(String id) {
    Node node = state.node(id);
    if (!node.isDraining()) {
      String message = id + " was lost with " + EventRecorder.containers(node.containers().size());
      open(AlertEvent.NODE_LOST, Scope.NODE, id, message);
    }
  }

  void watch(ManagerHealth managers, long nowMillis) {
    if (clockMillis < nextLookMillis) {
      return;
    }
    nextLookMillis = clockMillis + LOOK_MILLIS;
    liveness
        .health()
        .failedChecks()
        .forEach(
            (node, checks) ->
                open(
                    eventOf(checks),
                    Scope.NODE,
                    node,
                    node + " is unhealthy: " + checks.problem()));
    openAbout(managers);
    if (hasTakenOver && !managers.alone() && state.featureLevel() >= FeatureLevel.ALERTS) {
      notifier.tellOperators(
          Notifier.News.of(
              AlertEvent.TAKEOVER,
              List.of(managers.active()),
              managers.active() + " has taken over"),
          nowMillis);
    }
    hasTakenOver = false;
    Map<Topic, List<Incident>> news = new LinkedHashMap<>();
    for (Incident incident : state.alerts().incidents()) {
      if (incident.key().scope() != Scope.SERVICE) {
        review(incident, managers)
            .ifPresent(
                topic -> news.computeIfAbsent(topic, first -> new ArrayList<>()).add(incident));
      }
    }
    dueMillis.keySet().retainAll(news.keySet());
    news.forEach((topic, incidents) -> sendIfDue(topic, incidents, nowMillis));
  }

  private void openAbout(ManagerHealth managers) {
    for (ManagerHealth.Member member : managers.members()) {
      String lowDisk = member.lowDisk();
      if (lowDisk != null && member.reachable()) {
        open(AlertEvent.LOW_DISK, Scope.MANAGER, member.name(), lowDisk);
      }
    }
    if (!lacksStandby(managers)) {
      standbySeenMillis = clockMillis;
    } else if (clockMillis - standbySeenMillis >= 2 * limits.restartGrace().toMillis()) {
      String message =
          "no ResourceManager could take over from "
              + managers.active()
              + ": "
              + managers.obstacle();
      open(AlertEvent.NO_STANDBY, Scope.MANAGER, ALL_MANAGERS, message);
    }
  }

  private void open(AlertEvent event, Scope scope, String subject, String message) {
    Incident.Key key = new Incident.Key(event, scope, null, subject);
    if (state.featureLevel() >= FeatureLevel.ALERTS
        && Notifier.anyTakes(limits.alerts().webhooks(), event)) {
      lastPresentMillis.put(key, clockMillis);
      if (!state.alerts().isOpen(key)) {
        ledger.record(new Entry.IncidentChanged(new Incident(key, message, false)));
      }
    }
  }

  /** Returns the topic under which there is news of an incident, if there is any. */
  private Optional<Topic> review(Incident incident, ManagerHealth managers) {
    Incident.Key key = incident.key();
    Status status = key.scope() == Scope.NODE ? statusOfNode(key) : statusOfManager(key, managers);
    if (status == Status.MOOT) {
      close(key);
      return Optional.empty();
    }
    if (status == Status.PRESENT) {
      lastPresentMillis.put(key, clockMillis);
    }
    boolean isOver =
        clockMillis - lastPresentMillis.getOrDefault(key, 0L) >= RESOLVE_AFTER.toMillis();
    return !incident.announced() || isOver
        ? Optional.of(new Topic(key.event(), key.scope(), incident.announced()))
        : Optional.empty();
  }

  private Status statusOfNode(Incident.Key key) {
    Node node = state.findNode(key.subject()).orElse(null);
    if (node == null) {
      return Status.MOOT;
    }
    NodeEvent.Checked checks = liveness.health().failedChecks().get(node.id());
    // A full disk's event must not end the incident of another check that still fails.
    boolean fails =
        checks != null
            && (key.event() == AlertEvent.NODE_UNHEALTHY || key.event() == eventOf(checks));
    return fails || !liveness.isInTouch(node.id()) ? Status.PRESENT : Status.ABSENT;
  }

  private static Status statusOfManager(Incident.Key key, ManagerHealth managers) {
    if (key.event() != AlertEvent.LOW_DISK) {
      return key.event() == AlertEvent.NO_STANDBY && lacksStandby(managers)
          ? Status.PRESENT
          : Status.ABSENT;
    }
    return managers.members().stream()
        .filter(member -> member.name().equals(key.subject()))
        .map(
            member ->
                member.reachable() && member.lowDisk() == null ? Status.ABSENT : Status.PRESENT)
        .findFirst()
        .orElse(Status.MOOT);
  }

  /** ResourceManagers are few, so only the news of nodes is gathered. */
  private void sendIfDue(Topic topic, List<Incident> incidents, long nowMillis) {
    if (topic.scope() == Scope.NODE
        && clockMillis < dueMillis.computeIfAbsent(topic, this::firstChanceMillis)) {
      return;
    }
    dueMillis.remove(topic);
    sentMillis.put(topic, clockMillis);
    List<String> subjects = incidents.stream().map(each -> each.key().subject()).toList();
    if (!topic.resolved()) {
      incidents.forEach(
          each ->
              ledger.record(
                  new Entry.IncidentChanged(new Incident(each.key(), each.message(), true))));
      String message = joined(incidents.stream().map(Incident::message).toList());
      notifier.tellOperators(Notifier.News.of(topic.event(), subjects, message), nowMillis);
      return;
    }
    incidents.forEach(each -> close(each.key()));
    String message = joined(incidents.stream().map(each -> resolution(each.key())).toList());
    notifier.tellOperators(Notifier.News.resolving(topic.event(), subjects, message), nowMillis);
  }

  private long firstChanceMillis(Topic topic) {
    Long sent = sentMillis.get(topic);
    return Math.max(
        clockMillis + GATHER_TIME.toMillis(),
        sent == null ? 0 : sent + TIME_BETWEEN_ALERTS.toMillis());
  }

  private void close(Incident.Key key) {
    lastPresentMillis.remove(key);
    ledger.record(new Entry.IncidentClosed(key));
  }

  private static boolean lacksStandby(ManagerHealth managers) {
    return !managers.alone() && managers.obstacle() != null;
  }

  private static AlertEvent eventOf(NodeEvent.Checked checks) {
    return checks.lowDisk() ? AlertEvent.LOW_DISK : AlertEvent.NODE_UNHEALTHY;
  }

  private static String resolution(Incident.Key key) {
    return switch (key.event()) {
      case NODE_LOST -> key.subject() + " is back";
      case NODE_UNHEALTHY -> key.subject() + " is healthy again";
      case LOW_DISK -> "the disk of " + key.subject() + " has room again";
      default -> "a standby is ready again";
    };
  }

  private static String joined(List<String> messages) {
    int more = messages.size() - SUBJECTS_IN_A_MESSAGE;
    return messages.stream().limit(SUBJECTS_IN_A_MESSAGE).collect(Collectors.joining("; "))
        + (more > 0 ? "; and " + more + " more" : "");
  }
}
