package io.weft.masters.service;

import io.weft.api.Autoscale;
import io.weft.api.Revision;
import io.weft.api.ServiceSpec;
import io.weft.api.Task;
import io.weft.api.Upstream;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Decides when the instances of one service start and stop, in one pass of the {@link Reconciler}.
 */
final class ServiceReconciler {
  /** How long a replacement waits for a grant before an old instance is stopped to make room. */
  static final long GRANT_TIMEOUT_MILLIS = 3000;

  /** The same with a fixed port, which the old instance may hold on the only host that will do. */
  static final long PORT_TIMEOUT_MILLIS = 250;

  private final ServiceSpec service;
  private final int version;
  private final NavigableMap<Integer, Slot> byIndex;
  private final Collection<Slot> slots;
  private final Goal goal;
  private final SlotLayout layout;
  private final ReconcileClock clock;
  private final Steps steps;
  private final Probation probation;

  /** {@code byIndex} has the slots that the service should fill. */
  ServiceReconciler(
      ServiceSpec service,
      NavigableMap<Integer, Slot> byIndex,
      Goal goal,
      SlotLayout layout,
      ReconcileClock clock,
      Steps steps) {
    this.service = service;
    this.version = goal.revision().versionOf(service);
    this.byIndex = byIndex;
    this.slots = byIndex.values();
    this.goal = goal;
    this.layout = layout;
    this.clock = clock;
    this.steps = steps;
    byIndex.entrySet().removeIf(each -> isOptional(each.getKey(), each.getValue()));
    this.probation = new Probation(service, slots, goal, clock);
  }

  /**
   * Returns those of the service's extra slots that have to keep serving. The service stays as it
   * is until all that it uses is among {@code upstreams}.
   */
  List<Slot> reconcile(Collection<Slot> extraSlots, Set<Upstream> upstreams) {
    boolean waits = !upstreams.containsAll(service.serving().uses());
    if (waits) {
      awaitUpstreams(upstreams);
    } else if (service.singleton()) {
      reconcileSingleton(extraSlots);
    } else if (service.replacesInPlace()) {
      reconcileInPlace();
    } else {
      reconcileReplicas();
    }
    probation.flappingCheck().ifPresent(steps::reject);
    return service.singleton() && !waits ? List.of() : keptServing(extraSlots);
  }

  /** Whether each slot has its instance, and no other. */
  boolean isFilled() {
    return slots.stream().allMatch(this::isFilled);
  }

  private void awaitUpstreams(Set<Upstream> upstreams) {
    Revision revision = goal.revision();
    slots.stream()
        .findFirst()
        .map(slot -> slot.outdatedSinceMillis(revision.number(), clock.nowMillis))
        .flatMap(sinceMillis -> probation.lackOfUpstream(upstreams, revision.spec(), sinceMillis))
        .ifPresent(steps::reject);
  }

  /**
   * Starts each replacement before the old instance stops. Only one slot changes its version at a
   * time, but the instances on draining nodes all move at once, because a drain has a deadline.
   */
  private void reconcileReplicas() {
    slots.forEach(slot -> removeUnneeded(slot));
    boolean rolling = slots.stream().anyMatch(slot -> isChanging(slot));
    boolean mayMakeRoom =
        (slots.size() > 1 || hasFixedPort()) && slots.stream().allMatch(Slot::hasOneServing);
    for (Map.Entry<Integer, Slot> each : byIndex.entrySet()) {
      Slot slot = each.getValue();
      if (!slot.asks.isEmpty()) {
        awaitRoom(slot);
        mayMakeRoom = mayMakeRoom && !makeRoom(slot);
      } else if (best(slot) == null
          && (!rolling || slot.staying().stream().allMatch(old -> mustLeave(old)))) {
        start(each.getKey(), slot);
        rolling = true;
      }
    }
  }

  /**
   * Starts each replacement once the old instance has ended. An outdated instance is retired only
   * while all the others serve, so one slot is down at a time, and none while a version is on
   * trial.
   */
  private void reconcileInPlace() {
    byIndex.forEach(
        (index, slot) -> {
          removeUnneeded(slot);
          if (slot.isEmpty()) {
            start(index, slot);
          }
          awaitRoom(slot);
        });
    if (slots.stream().noneMatch(slot -> isChanging(slot))) {
      slots.stream()
          .filter(slot -> best(slot) == null)
          .findFirst()
          .ifPresent(slot -> retireBeforeSuccessor(slot));
    }
  }

  /** The ResourceManager stops the instance only once it holds room for the successor. */
  private void retireBeforeSuccessor(Slot slot) {
    slot.staying().stream()
        .filter(instance -> !isWanted(instance))
        .forEach(instance -> steps.retire(slot, instance));
    if (!outdated(slot).isEmpty()) {
      probation
          .lackOfRoom(slot.outdatedSinceMillis(goal.revision().number(), clock.nowMillis))
          .ifPresent(steps::reject);
    }
  }

  /**
   * Asks for the next instance only once no other instance of the service can be running. The
   * serving instance is retired only when the cluster holds room for its successor, which may take
   * a while.
   */
  private void reconcileSingleton(Collection<Slot> extraSlots) {
    extraSlots.forEach(steps::vacate);
    for (Slot slot : slots) {
      removeUnneeded(slot);
      retireBeforeSuccessor(slot);
      if (slot.isEmpty() && extraSlots.stream().allMatch(Slot::isEmpty)) {
        start(0, slot);
      }
      awaitRoom(slot);
    }
  }

  /**
   * After a scale-down, returns the extra slots that keep serving: one for each remaining slot that
   * does not serve. If such a remaining slot finds no room, one extra instance is retired to make
   * some.
   */
  private List<Slot> keptServing(Collection<Slot> extraSlots) {
    if (service.perNode()) {
      // No node's instance stands in for another's, but none gives way to a version that has
      // nowhere to run.
      return slots.isEmpty() && probation.isOnProbation()
          ? extraSlots.stream().filter(Slot::isServing).toList()
          : List.of();
    }
    List<Slot> lacking = slots.stream().filter(slot -> !slot.isServing()).toList();
    List<Slot> keptServing =
        extraSlots.stream().filter(Slot::isServing).limit(lacking.size()).toList();
    if (!keptServing.isEmpty()
        && lacking.stream().anyMatch(slot -> hasWaited(slot, GRANT_TIMEOUT_MILLIS))) {
      steps.vacate(keptServing.get(keptServing.size() - 1));
    }
    return keptServing;
  }

  /**
   * Cancels a slot's needless asks and retires its needless instances. The old instance is retired
   * once the new instance has settled.
   */
  private void removeUnneeded(Slot slot) {
    Slot.Instance best = best(slot);
    List.copyOf(slot.asks.entrySet()).stream()
        .filter(ask -> best != null || ask.getValue().task().version() != version)
        .forEach(ask -> steps.cancel(slot, ask.getKey()));
    // Keep the oldest of the outdated instances, which has worked for the longest.
    Slot.Instance keptInstance =
        best != null && probation.hasSettled(best)
            ? null
            : slot.staying().stream()
                .filter(instance -> instance.isReady() && !instance.equals(best))
                .findFirst()
                .orElse(null);
    slot.staying().stream()
        .filter(instance -> !instance.equals(best) && !instance.equals(keptInstance))
        .forEach(instance -> steps.retire(slot, instance));
  }

  private void awaitRoom(Slot slot) {
    slot.openAsk().flatMap(ask -> probation.lackOfRoom(ask.sinceMillis())).ifPresent(steps::reject);
  }

  /**
   * On a full cluster, retires a slot's old instance to make room for the new version, while the
   * other slots serve. An old instance may also have to give up its port. Returns whether it did
   * so.
   */
  private boolean makeRoom(Slot slot) {
    List<Slot.Instance> inTheWay = hasFixedPort() ? slot.staying() : outdated(slot);
    if (inTheWay.isEmpty() || !hasWaited(slot, grantTimeoutMillis())) {
      return false;
    }
    inTheWay.forEach(instance -> steps.retire(slot, instance));
    return true;
  }

  /**
   * Autoscaling may add an instance for which the queue has no room. Its ask stays open, but
   * neither holds an update up nor fails it.
   */
  private boolean isOptional(int index, Slot slot) {
    Autoscale autoscale = service.autoscale();
    return autoscale != null
        && index >= Math.max(1, autoscale.min())
        && slot.readyVersion == 0
        && slot.instances.isEmpty()
        && slot.asks.values().stream().allMatch(ask -> ask.task().version() == version)
        && hasWaited(slot, GRANT_TIMEOUT_MILLIS);
  }

  private boolean hasWaited(Slot slot, long millis) {
    return slot.openAsk().filter(ask -> clock.isDue(ask.sinceMillis() + millis)).isPresent();
  }

  private long grantTimeoutMillis() {
    return hasFixedPort() ? PORT_TIMEOUT_MILLIS : GRANT_TIMEOUT_MILLIS;
  }

  private boolean hasFixedPort() {
    return !service.serving().fixedPorts().isEmpty();
  }

  /** Whether a slot holds anything other than one settled instance that serves. */
  private boolean isChanging(Slot slot) {
    Slot.Instance best = best(slot);
    return !slot.hasOneServing()
        || !slot.asks.isEmpty()
        || (best != null && !probation.hasSettled(best));
  }

  private boolean isFilled(Slot slot) {
    if (goal.acceptedVersion() == 0) {
      // An instance that became ready and then crashed still counts, since it is being restarted.
      return slot.readyVersion == version
          && slot.instances.values().stream().allMatch(each -> each.version() == version);
    }
    Slot.Instance best = best(slot);
    return best != null && probation.hasPassed(best) && slot.instances.size() == 1;
  }

  private Slot.@Nullable Instance best(Slot slot) {
    return slot.staying().stream()
        .filter(instance -> isWanted(instance))
        .min(Comparator.comparing(instance -> !instance.isReady()))
        .orElse(null);
  }

  private List<Slot.Instance> outdated(Slot slot) {
    return slot.staying().stream().filter(instance -> instance.version() != version).toList();
  }

  private boolean isWanted(Slot.Instance instance) {
    return instance.version() == version && !mustLeave(instance);
  }

  private boolean mustLeave(Slot.Instance instance) {
    return layout.mustLeave(service, instance.container());
  }

  private void start(int index, Slot slot) {
    if (slot.failedVersion != version || clock.isDue(slot.pausedUntilMillis)) {
      int count = Math.max(byIndex.lastKey() + 1, goal.countOf(service));
      Task task = new Task(service.name(), index, count, slot.attempt + 1, version);
      steps.start(slot, service, task, layout.placement(service, index));
      clock.wakeBy(clock.nowMillis + grantTimeoutMillis());
    }
  }
}
