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

/** Watches a run, and ends it when one of the cluster's promises is broken. */
final class Promises {
  private record Acknowledged(AppId app, long epoch) {}

  private final Map<String, Acknowledged> acknowledged = new TreeMap<>();
  private final Map<Long, String> leaders = new HashMap<>();
  private final Map<AppId, AppState> finalStates = new HashMap<>();
  private final Map<ContainerId, Grant> started = new HashMap<>();
  private final Map<AppId, ContainerId> onlyCopies = new HashMap<>();
  private final Set<ContainerId> preempted = new HashSet<>();
  private final Set<AppId> steered = new HashSet<>();
  private final Set<String> troubledNodes = new HashSet<>();
  private final Set<String> rebootedNodes = new HashSet<>();

  /** Stops that only preemption can account for, which the final state must show. */
  private final List<Grant> suspectStops = new ArrayList<>();

  private final ServicePromises.Watch services;
  private final Timeline time;
  private final OutcomePromises outcomes;

  Promises(Timeline time) {
    this.time = time;
    this.services = new ServicePromises.Watch(time);
    this.outcomes = new OutcomePromises(time);
  }

  OutcomePromises outcomes() {
    return outcomes;
  }

  /** A fault has kept a node from a working ResourceManager for long, so it may rightly be lost. */
  void excuse(NodeHost node, boolean rebooted) {
    troubledNodes.add(node.name);
    if (rebooted) {
      rebootedNodes.add(node.name);
    }
  }

  /** Its owner has killed or changed it, so its containers may rightly be stopped. */
  void steer(AppId app) {
    steered.add(app);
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

  /** Returns the lead that the engine is to use. */
  LeaderLease leadBegan(String manager, LeaderLease lease) {
    String first = leaders.computeIfAbsent(lease.epoch(), epoch -> manager);
    time.check(
        first.equals(manager),
        () -> "2: both " + first + " and " + manager + " lead epoch " + lease.epoch());
    audit(lease.state(), lease.epoch());
    return services.over(lease);
  }

  void started(VirtualProcess process, NodeHost node) {
    Grant grant = process.grant;
    outcomes.started(process);
    Grant earlier = started.put(grant.id(), grant);
    // A host that goes down before its report has left knows nothing of the start, and is told
    // again.
    time.check(
        earlier == null || (earlier.equals(grant) && rebootedNodes.contains(node.name)),
        () -> "2: " + grant.id() + " was started twice");
    Resources taken =
        node.running().stream()
            .map(each -> each.grant.resources())
            .reduce(Resources.NONE, Resources::plus);
    time.check(taken.fitsIn(NodeHost.CAPACITY), () -> "2: " + node + " runs " + taken);
    ContainerId twin = process.isAtMostOne() ? onlyCopies.put(grant.app(), grant.id()) : null;
    time.check(
        twin == null,
        () -> "4: " + grant.id() + " runs beside " + twin + ", and both are at-most-one");
  }

  void stopOrdered(VirtualProcess process) {
    Grant grant = process.grant;
    if (process.work.launch().serving() == null
        && !steered.contains(grant.app())
        && !troubledNodes.contains(grant.node())) {
      suspectStops.add(grant);
    }
  }

  void ended(VirtualProcess process) {
    onlyCopies.remove(process.grant.app(), process.grant.id());
  }

  /** Checks committed state that holds all that was acknowledged before an epoch. */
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
    state.apps().forEach(this::audit);
  }

  /** Checks the state at the end of a run. */
  void conclude(ClusterState state) {
    audit(state, Long.MAX_VALUE);
    for (Grant grant : suspectStops) {
      App app = state.app(grant.app());
      Container stopped = app.containers().get(grant.id());
      time.check(
          stopped.stopCause() == ExitCause.PREEMPTED || isInGang(app, stopped),
          () ->
              "3: "
                  + grant.id()
                  + " was stopped on "
                  + grant.node()
                  + ", though nothing was wrong there");
    }
    time.check(
        state.apps().size() == acknowledged.size(),
        () -> "1: " + acknowledged.size() + " submits made " + state.apps().size() + " apps");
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
      return; // What its tasks should come to is for its author to say.
    }
    for (Container container : app.containers().all()) {
      Exit exit = container.exit();
      if (container.task() != null && exit != null) {
        audit(app, container, exit);
      }
    }
    if (!app.spec().hasServices()) {
      new JobPromises(time, app).audit(steered.contains(app.id()));
    }
  }

  /** Its master stops it when its peers fail, and {@link JobPromises} checks that they did. */
  private static boolean isInGang(App app, Container container) {
    return app.containers().isGang(requireNonNull(container.task()).name());
  }

  /** A drain moves instances. If it ends half-way, one of a pair is stopped as replaced. */
  private static boolean wasMoved(App app, Exit exit) {
    return app.spec().hasServices()
        && (exit.cause() == ExitCause.DRAINED || exit.cause() == ExitCause.REPLACED);
  }

  private void audit(App app, Container ended, Exit exit) {
    if (exit.cause() == ExitCause.PREEMPTED) {
      if (preempted.add(ended.id())) {
        time.tell(ended.id() + " had been preempted");
      }
    } else if (exit.cause() != ExitCause.EXITED) {
      boolean expected =
          exit.cause() == ExitCause.NODE_LOST
              ? troubledNodes.contains(ended.node())
                  || exit.message().equals(ExitEvidence.LEASE_LAPSED.message())
              : steered.contains(ended.app()) || isInGang(app, ended) || wasMoved(app, exit);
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
