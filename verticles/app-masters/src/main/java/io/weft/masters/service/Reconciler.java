package io.weft.masters.service;

import static java.util.Objects.requireNonNull;

import io.weft.api.Ask;
import io.weft.api.Autoscale;
import io.weft.api.Revision;
import io.weft.api.ServiceSpec;
import io.weft.api.Task;
import io.weft.api.Upstream;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * One pass over the slots of an app, which finds the steps towards the wanted revision. Each step
 * is also recorded in its slot, so that the next pass does not repeat it.
 */
final class Reconciler {
  /** How long a replacement waits for a grant before an old instance is stopped to make room. */
  static final long GRANT_TIMEOUT_MILLIS = 3000;

  /** The same with a fixed port, which the old instance may hold on the only host that will do. */
  static final long PORT_TIMEOUT_MILLIS = 250;

  private final List<Step> steps = new ArrayList<>();
  private final Revision wanted;
  private final int acceptedVersion;
  private final SlotLayout layout;
  private final ReconcileClock clock;
  private final Supplier<String> newKeys;
  private @Nullable String rejection;
  private boolean reached = true;

  Reconciler(
      Revision wanted,
      int acceptedVersion,
      SlotLayout layout,
      ReconcileClock clock,
      Supplier<String> newKeys) {
    this.wanted = wanted;
    this.acceptedVersion = acceptedVersion;
    this.layout = layout;
    this.clock = clock;
    this.newKeys = newKeys;
  }

  /** A service stays as it is until all that it uses is among {@code upstreams}. */
  List<Step> reconcile(NavigableMap<Slot.Id, Slot> allSlots, Set<Upstream> upstreams) {
    NavigableMap<Slot.Id, Slot> surplus = new TreeMap<>(allSlots);
    Set<Slot> keptServing = new HashSet<>();
    for (ServiceSpec service : wanted.spec().services()) {
      NavigableMap<Integer, Slot> byIndex = new TreeMap<>();
      for (int index : layout.indexes(service).toArray()) {
        Slot.Id id = new Slot.Id(service.name(), index);
        byIndex.put(index, allSlots.computeIfAbsent(id, first -> new Slot()));
        surplus.remove(id);
      }
      byIndex.entrySet().removeIf(each -> isOptional(service, each.getKey(), each.getValue()));
      List<Slot> slots = List.copyOf(byIndex.values());
      Collection<Slot> extraSlots =
          surplus
              .subMap(
                  new Slot.Id(service.name(), 0), new Slot.Id(service.name(), Integer.MAX_VALUE))
              .values();
      if (!layout.knows(service)) {
        extraSlots.clear();
        reached = false;
      }
      Probation probation = new Probation(service, slots, wanted, acceptedVersion, clock);
      if (!upstreams.containsAll(service.serving().uses())) {
        slots.stream()
            .findFirst()
            .flatMap(
                slot ->
                    probation.lackOfUpstream(
                        upstreams,
                        wanted.spec(),
                        slot.outdatedSinceMillis(wanted.number(), clock.nowMillis)))
            .ifPresent(this::reject);
        keptServing.addAll(keptServing(service, probation, slots, extraSlots));
      } else if (service.singleton()) {
        reconcileSingleton(service, probation, slots, extraSlots);
      } else if (service.replacesInPlace()) {
        reconcileInPlace(service, probation, byIndex);
        keptServing.addAll(keptServing(service, probation, slots, extraSlots));
      } else {
        reconcileReplicas(service, probation, byIndex);
        keptServing.addAll(keptServing(service, probation, slots, extraSlots));
      }
      probation.flappingCheck().ifPresent(this::reject);
      reached &= slots.stream().allMatch(slot -> isFilled(service, probation, slot));
    }
    // The last version's extra instances keep serving until the wanted version works.
    surplus.values().stream()
        .filter(slot -> !keptServing.contains(slot))
        .filter(slot -> reached || wanted.version() == acceptedVersion || !slot.isServing())
        .forEach(this::vacate);
    surplus.forEach(
        (id, slot) -> {
          reached &= slot.isEmpty();
          if (slot.isEmpty()) {
            allSlots.remove(id);
          }
        });
    return steps;
  }

  /** Whether the wanted instances are ready, and no other instance is left. */
  boolean isReached() {
    return reached;
  }

  /** Why the wanted version has to be rejected, if it does. */
  Optional<String> rejection() {
    return Optional.ofNullable(rejection);
  }

  /**
   * Starts each replacement before the old instance stops. Only one slot changes its version at a
   * time, but the instances on draining nodes all move at once, because a drain has a deadline.
   */
  private void reconcileReplicas(
      ServiceSpec service, Probation probation, NavigableMap<Integer, Slot> byIndex) {
    Collection<Slot> slots = byIndex.values();
    slots.forEach(slot -> removeUnneeded(service, probation, slot));
    boolean rolling = slots.stream().anyMatch(slot -> isChanging(service, probation, slot));
    boolean mayMakeRoom =
        (slots.size() > 1 || hasFixedPort(service)) && slots.stream().allMatch(Slot::hasOneServing);
    for (Map.Entry<Integer, Slot> each : byIndex.entrySet()) {
      Slot slot = each.getValue();
      if (!slot.asks.isEmpty()) {
        awaitRoom(probation, slot);
        mayMakeRoom = mayMakeRoom && !makeRoom(service, slot);
      } else if (best(service, slot) == null
          && (!rolling || slot.staying().stream().allMatch(old -> mustLeave(service, old)))) {
        start(service, each.getKey(), byIndex.lastKey() + 1, slot);
        rolling = true;
      }
    }
  }

  /**
   * Starts each replacement once the old instance has ended. An outdated instance is retired only
   * while all the others serve, so one slot is down at a time, and none while a version is on
   * trial.
   */
  private void reconcileInPlace(
      ServiceSpec service, Probation probation, NavigableMap<Integer, Slot> byIndex) {
    byIndex.forEach(
        (index, slot) -> {
          removeUnneeded(service, probation, slot);
          if (slot.isEmpty()) {
            start(service, index, byIndex.lastKey() + 1, slot);
          }
          awaitRoom(probation, slot);
        });
    if (byIndex.values().stream().noneMatch(slot -> isChanging(service, probation, slot))) {
      byIndex.values().stream()
          .filter(slot -> best(service, slot) == null)
          .findFirst()
          .ifPresent(slot -> retireBeforeSuccessor(service, probation, slot));
    }
  }

  /** The ResourceManager stops the instance only once it holds room for the successor. */
  private void retireBeforeSuccessor(ServiceSpec service, Probation probation, Slot slot) {
    slot.staying().stream()
        .filter(instance -> !isWanted(service, instance))
        .forEach(instance -> retire(slot, instance));
    if (!outdated(service, slot).isEmpty()) {
      probation
          .lackOfRoom(slot.outdatedSinceMillis(wanted.number(), clock.nowMillis))
          .ifPresent(this::reject);
    }
  }

  /**
   * Asks for the next instance only once no other instance of the service can be running. The
   * serving instance is retired only when the cluster holds room for its successor, which may take
   * a while.
   */
  private void reconcileSingleton(
      ServiceSpec service, Probation probation, List<Slot> slots, Collection<Slot> extraSlots) {
    extraSlots.forEach(this::vacate);
    for (Slot slot : slots) {
      removeUnneeded(service, probation, slot);
      retireBeforeSuccessor(service, probation, slot);
      if (slot.isEmpty() && extraSlots.stream().allMatch(Slot::isEmpty)) {
        start(service, 0, 1, slot);
      }
      awaitRoom(probation, slot);
    }
  }

  /**
   * After a scale-down, returns the extra slots that keep serving: one for each remaining slot that
   * does not serve. If such a remaining slot finds no room, one extra instance is retired to make
   * some.
   */
  private List<Slot> keptServing(
      ServiceSpec service, Probation probation, List<Slot> slots, Collection<Slot> extraSlots) {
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
      vacate(keptServing.get(keptServing.size() - 1));
    }
    return keptServing;
  }

  /**
   * Cancels a slot's needless asks and retires its needless instances. The old instance is retired
   * once the new instance has settled.
   */
  private void removeUnneeded(ServiceSpec service, Probation probation, Slot slot) {
    Slot.Instance best = best(service, slot);
    List.copyOf(slot.asks.entrySet()).stream()
        .filter(ask -> best != null || ask.getValue().version() != wanted.versionOf(service))
        .forEach(ask -> cancel(slot, ask.getKey()));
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
        .forEach(instance -> retire(slot, instance));
  }

  private void awaitRoom(Probation probation, Slot slot) {
    slot.openAsk().flatMap(ask -> probation.lackOfRoom(ask.sinceMillis())).ifPresent(this::reject);
  }

  /**
   * On a full cluster, retires a slot's old instance to make room for the new version, while the
   * other slots serve. An old instance may also have to give up its port. Returns whether it did
   * so.
   */
  private boolean makeRoom(ServiceSpec service, Slot slot) {
    List<Slot.Instance> inTheWay = hasFixedPort(service) ? slot.staying() : outdated(service, slot);
    if (inTheWay.isEmpty() || !hasWaited(slot, grantTimeoutMillis(service))) {
      return false;
    }
    inTheWay.forEach(instance -> retire(slot, instance));
    return true;
  }

  /**
   * Autoscaling may add an instance for which the queue has no room. Its ask stays open, but
   * neither holds an update up nor fails it.
   */
  private boolean isOptional(ServiceSpec service, int index, Slot slot) {
    Autoscale autoscale = service.autoscale();
    return autoscale != null
        && index >= Math.max(1, autoscale.min())
        && slot.readyVersion == 0
        && slot.instances.isEmpty()
        && slot.asks.values().stream().allMatch(ask -> ask.version() == wanted.versionOf(service))
        && hasWaited(slot, GRANT_TIMEOUT_MILLIS);
  }

  private boolean hasWaited(Slot slot, long millis) {
    return slot.openAsk().filter(ask -> clock.isDue(ask.sinceMillis() + millis)).isPresent();
  }

  private static long grantTimeoutMillis(ServiceSpec service) {
    return hasFixedPort(service) ? PORT_TIMEOUT_MILLIS : GRANT_TIMEOUT_MILLIS;
  }

  private static boolean hasFixedPort(ServiceSpec service) {
    return !service.serving().fixedPorts().isEmpty();
  }

  /** Whether a slot holds anything other than one settled instance that serves. */
  private boolean isChanging(ServiceSpec service, Probation probation, Slot slot) {
    Slot.Instance best = best(service, slot);
    return !slot.hasOneServing()
        || !slot.asks.isEmpty()
        || (best != null && !probation.hasSettled(best));
  }

  private boolean isFilled(ServiceSpec service, Probation probation, Slot slot) {
    if (acceptedVersion == 0) {
      // An instance that became ready and then crashed still counts, since it is being restarted.
      int version = wanted.versionOf(service);
      return slot.readyVersion == version
          && slot.instances.values().stream().allMatch(each -> each.version() == version);
    }
    Slot.Instance best = best(service, slot);
    return best != null && probation.hasPassed(best) && slot.instances.size() == 1;
  }

  private Slot.@Nullable Instance best(ServiceSpec service, Slot slot) {
    return slot.staying().stream()
        .filter(instance -> isWanted(service, instance))
        .min(Comparator.comparing(instance -> !instance.isReady()))
        .orElse(null);
  }

  private List<Slot.Instance> outdated(ServiceSpec service, Slot slot) {
    return slot.staying().stream()
        .filter(instance -> instance.version() != wanted.versionOf(service))
        .toList();
  }

  private boolean isWanted(ServiceSpec service, Slot.Instance instance) {
    return instance.version() == wanted.versionOf(service) && !mustLeave(service, instance);
  }

  private boolean mustLeave(ServiceSpec service, Slot.Instance instance) {
    return layout.mustLeave(service, instance.container());
  }

  private void reject(String reason) {
    rejection = reason;
  }

  private void start(ServiceSpec service, int index, int count, Slot slot) {
    int version = wanted.versionOf(service);
    if (slot.failedVersion != version || clock.isDue(slot.pausedUntilMillis)) {
      Task task = new Task(service.name(), index, count, slot.attempt + 1, version);
      String key = service.name() + "/" + index + "/" + newKeys.get();
      slot.asks.put(key, new Slot.PendingAsk(version, clock.nowMillis, false));
      steps.add(
          new Step.Start(
              new Ask(
                  key,
                  1,
                  service.resources(),
                  0,
                  service.launch(),
                  task,
                  layout.placement(service, index))));
      clock.wakeBy(clock.nowMillis + grantTimeoutMillis(service));
    }
  }

  private void vacate(Slot slot) {
    List.copyOf(slot.asks.keySet()).forEach(key -> cancel(slot, key));
    slot.staying().forEach(instance -> retire(slot, instance));
  }

  private void cancel(Slot slot, String key) {
    Slot.PendingAsk ask = requireNonNull(slot.asks.get(key));
    if (!ask.cancelling()) {
      slot.asks.put(key, new Slot.PendingAsk(ask.version(), ask.sinceMillis(), true));
      steps.add(new Step.Cancel(key));
    }
  }

  /** The ResourceManager may decline, so the call is repeated after each answer and a pause. */
  private void retire(Slot slot, Slot.Instance instance) {
    if (!slot.retiring.contains(instance.id()) && clock.isDue(slot.retiresAtMillis)) {
      slot.retiring.add(instance.id());
      steps.add(new Step.Retire(instance.container()));
    }
  }
}
