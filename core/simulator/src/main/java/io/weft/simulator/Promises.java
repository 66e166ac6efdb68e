package io.weft.simulator;

import static java.util.Objects.requireNonNull;

import io.weft.agent.ExitEvidence;
import io.weft.api.AppId;
import io.weft.api.AppState;
import io.weft.api.Container;
import io.weft.api.ContainerId;
import io.weft.api.Exit;
import io.weft.api.ExitCause;
import io.weft.api.Resources;
import io.weft.engine.state.App;
import io.weft.engine.state.ClusterState;
import io.weft.journal.LeaderLease;
import io.weft.protocol.Grant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;

/**
 * Watches a run, and ends it when one of the cluster's promises is broken. Each violation begins
 * with the number of its promise in docs/availability.md.
 */
final class Promises {
  private record Acknowledged(AppId app, long epoch) {}

  private final Map<String, Acknowledged> acknowledged = new TreeMap<>();
  private final Map<Long, String> leaders = new HashMap<>();
  private final Map<AppId, AppState> finalStates = new HashMap<>();
  private final Map<ContainerId, Grant> started = new HashMap<>();
  private final Map<AppId, ContainerId> atMostOneInstances = new HashMap<>();
  private final Set<ContainerId> preempted = new HashSet<>();
  private final Set<AppId> changedByOwner = new HashSet<>();
  private final Set<String> nodesThatMayBeLost = new HashSet<>();
  private final Set<String> rebootedNodes = new HashSet<>();

  /**
   * Stops that only preemption or a failure can explain. They are checked against the final state.
   */
  private final List<Grant> unexplainedStops = new ArrayList<>();

  private final ServicePromises.Watch services;
  private final Timeline time;
  private final OutcomePromises outcomes;
  private final VolumePromises volumes;
  private final AddressPromises addresses;
  private final CanaryPromises canaries;
  private final AlertPromises alerts;

  Promises(Timeline time) {
    this.time = time;
    this.volumes = new VolumePromises(time);
    this.addresses = new AddressPromises(time);
    ScalingPromises scaling = new ScalingPromises(time, addresses);
    this.canaries = new CanaryPromises(time);
    this.services =
        new ServicePromises.Watch(
            time,
            (entry, state) -> {
              addresses.appended(entry);
              scaling.appended(entry);
              canaries.appended(entry, state);
            });
    this.alerts = new AlertPromises(time);
    this.outcomes = new OutcomePromises(time);
  }

  VolumePromises volumes() {
    return volumes;
  }

  AddressPromises addresses() {
    return addresses;
  }

  CanaryPromises canaries() {
    return canaries;
  }

  AlertPromises alerts() {
    return alerts;
  }

  OutcomePromises outcomes() {
    return outcomes;
  }

  /**
   * Notes that a fault may keep a node from the active ResourceManager for so long that the node is
   * rightly lost.
   */
  void allowNodeLoss(NodeManagerHost node, boolean rebooted) {
    nodesThatMayBeLost.add(node.name);
    if (rebooted) {
      rebootedNodes.add(node.name);
    }
  }

  /**
   * Notes that an app's owner has killed or changed it, so that its containers may rightly be
   * stopped.
   */
  void allowStops(AppId app) {
    changedByOwner.add(app);
  }

  void acknowledged(String key, AppId app, long epoch) {
    time.check(
        acknowledged.entrySet().stream()
            .allMatch(other -> other.getKey().equals(key) == other.getValue().app().equals(app)),
        () -> "1: " + key + " was acknowledged as " + app + ", which clashes with " + acknowledged);
    acknowledged.putIfAbsent(key, new Acknowledged(app, epoch));
  }

  void seen(AppId app, AppState state) {
    AppState before = state.isFinal() ? finalStates.putIfAbsent(app, state) : null;
    time.check(
        before == null || before == state,
        () -> "2: " + app + " was " + before + " and is now " + state);
  }

  /**
   * Checks the state that a new leader begins with, and returns the lease that its engine must use.
   */
  LeaderLease onElected(String manager, LeaderLease lease) {
    String first = leaders.computeIfAbsent(lease.epoch(), epoch -> manager);
    time.check(
        first.equals(manager),
        () -> "2: both " + first + " and " + manager + " lead epoch " + lease.epoch());
    audit(lease.state(), lease.epoch());
    return services.wrap(lease);
  }

  void started(VirtualProcess process, NodeManagerHost node) {
    Grant grant = process.grant;
    outcomes.started(process);
    volumes.started(process, node);
    addresses.started(process);
    Grant earlier = started.put(grant.id(), grant);
    // A host that loses power before it has reported a start forgets that start, and is ordered to
    // start the container again.
    time.check(
        earlier == null || (earlier.equals(grant) && rebootedNodes.contains(node.name)),
        () -> "2: " + grant.id() + " was started twice");
    Resources taken =
        node.running().stream()
            .filter(each -> !each.isDying())
            .map(each -> each.grant.resources())
            .reduce(Resources.NONE, Resources::plus);
    time.check(taken.fitsIn(NodeManagerHost.CAPACITY), () -> "2: " + node + " runs " + taken);
    ContainerId other =
        process.isAtMostOne() ? atMostOneInstances.put(grant.app(), grant.id()) : null;
    time.check(
        other == null,
        () -> "4: " + grant.id() + " runs beside " + other + ", and both are at-most-one");
  }

  void stopOrdered(VirtualProcess process) {
    Grant grant = process.grant;
    if (process.work.launch().serving() == null
        && !changedByOwner.contains(grant.app())
        && !nodesThatMayBeLost.contains(grant.node())) {
      unexplainedStops.add(grant);
    }
  }

  void ended(VirtualProcess process) {
    atMostOneInstances.remove(process.grant.app(), process.grant.id());
  }

  /**
   * Checks a committed state, which must hold every app that was acknowledged before {@code epoch}.
   */
  void audit(ClusterState state, long epoch) {
    acknowledged.forEach(
        (key, ack) ->
            time.check(
                ack.epoch() >= epoch
                    || state
                        .appIndex()
                        .findSubmitted(Workload.USER.user(), key)
                        .filter(app -> app.id().equals(ack.app()))
                        .isPresent(),
                () ->
                    "1: "
                        + ack.app()
                        + " was acknowledged in epoch "
                        + ack.epoch()
                        + ", and is gone"));
    state
        .nodes()
        .forEach(
            node ->
                time.check(
                    node.allocated().fitsIn(node.profile().capacity()),
                    () -> "2: " + node.id() + " is overbooked"));
    state.apps().stream().filter(app -> !app.isProxy()).forEach(this::audit);
  }

  /** Checks the state at the end of a run. */
  void auditFinalState(ClusterState state) {
    audit(state, Long.MAX_VALUE);
    alerts.auditFinalState(state);
    for (Grant grant : unexplainedStops) {
      App app = state.app(grant.app());
      Container stopped = app.containers().get(grant.id());
      time.check(
          stopped.stopCause() == ExitCause.PREEMPTED || mayBeStoppedByMaster(app, stopped),
          () ->
              "3: "
                  + grant.id()
                  + " was stopped on "
                  + grant.node()
                  + ", though nothing was wrong there");
    }
    long apps = state.apps().stream().filter(app -> !app.isProxy()).count();
    time.check(
        apps == acknowledged.size(),
        () -> "1: " + acknowledged.size() + " submits made " + apps + " apps");
    state
        .nodes()
        .forEach(
            node ->
                time.check(
                    node.containers().isEmpty(),
                    () -> "5: " + node.id() + " still holds " + node.containers()));
  }

  private void audit(App app) {
    seen(app.id(), app.state());
    time.check(
        app.containers().masterFailures() == 0 || app.hasEnded(),
        () -> "3: the master of " + app.id() + " failed");
    outcomes.audit(app);
    if (app.spec().master() != null) {
      return; // Only the author of a custom master knows how its tasks should end.
    }
    for (Container container : app.containers().all()) {
      Exit exit = container.exit();
      if (container.task() != null && exit != null) {
        audit(app, container, exit);
      }
    }
    if (!app.spec().hasServices()) {
      new JobPromises(time, app).audit(changedByOwner.contains(app.id()));
    }
  }

  /**
   * A master stops a member of a gang when its peers fail. {@link JobPromises} checks that they
   * did. It also stops the other groups when one fails fast.
   */
  private static boolean mayBeStoppedByMaster(App app, Container container) {
    String group = requireNonNull(container.task()).name();
    return app.containers().isGang(group) || JobPromises.mayBeCutShort(app, group);
  }

  /**
   * Whether a drain moved an instance. If the drain ends half-way, either the old or the new
   * instance is stopped as replaced.
   */
  private static boolean wasMoved(App app, Exit exit) {
    return app.spec().hasServices()
        && (exit.cause() == ExitCause.DRAINED || exit.cause() == ExitCause.REPLACED);
  }

  private static boolean wasAutoscaled(App app, Exit exit) {
    return exit.cause() == ExitCause.SCALED_DOWN
        && app.spec().services().stream().anyMatch(service -> service.autoscale() != null);
  }

  private void audit(App app, Container ended, Exit exit) {
    if (exit.cause() == ExitCause.PREEMPTED) {
      if (preempted.add(ended.id())) {
        time.log(ended.id() + " had been preempted");
      }
    } else if (exit.cause() != ExitCause.EXITED) {
      boolean expected =
          exit.cause() == ExitCause.NODE_LOST
              ? nodesThatMayBeLost.contains(ended.node())
                  || exit.message().equals(ExitEvidence.LEASE_LAPSED.message())
              : changedByOwner.contains(ended.app())
                  || mayBeStoppedByMaster(app, ended)
                  || wasMoved(app, exit)
                  || wasAutoscaled(app, exit)
                  || volumes.mayHaveLostData(app);
      time.check(
          expected,
          () ->
              "3: "
                  + ended.id()
                  + " "
                  + exit.message()
                  + ", though nothing was wrong on "
                  + ended.node());
    }
  }
}
