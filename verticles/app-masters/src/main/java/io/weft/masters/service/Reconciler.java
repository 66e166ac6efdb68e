package io.weft.masters.service;

import static java.util.Objects.requireNonNull;

import io.weft.api.Ask;
import io.weft.api.Revision;
import io.weft.api.ServiceSpec;
import io.weft.api.Task;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** One look at every slot of an app. It marks in the slots whatever it calls for. */
final class Reconciler {
  /** How long a replacement waits for room before the instance that it replaces makes some. */
  static final long ROOM_PATIENCE_MILLIS = 3000;

  private final List<Step> steps = new ArrayList<>();
  private final Revision wanted;
  private final int acceptedVersion;
  private final Set<String> draining;
  private final ReconcileClock clock;
  private final Supplier<String> newKeys;
  private @Nullable String obstacle;
  private boolean reached = true;

  Reconciler(
      Revision wanted,
      int acceptedVersion,
      Set<String> draining,
      ReconcileClock clock,
      Supplier<String> newKeys) {
    this.wanted = wanted;
    this.acceptedVersion = acceptedVersion;
    this.draining = draining;
    this.clock = clock;
    this.newKeys = newKeys;
  }

  List<Step> of(NavigableMap<Slot.Id, Slot> slots) {
    NavigableMap<Slot.Id, Slot> surplus = new TreeMap<>(slots);
    Set<Slot> standIns = new HashSet<>();
    for (ServiceSpec service : wanted.spec().services()) {
      List<Slot> places = new ArrayList<>();
      for (int index = 0; index < service.instances(); index++) {
        Slot.Id id = new Slot.Id(service.name(), index);
        places.add(slots.computeIfAbsent(id, first -> new Slot()));
        surplus.remove(id);
      }
      Collection<Slot> others =
          surplus
              .subMap(
                  new Slot.Id(service.name(), 0), new Slot.Id(service.name(), Integer.MAX_VALUE))
              .values();
      Probation probation = new Probation(service, places, wanted, acceptedVersion, clock);
      if (service.singleton()) {
        keepOne(service, probation, places, others);
      } else {
        keepMany(service, probation, places);
        standIns.addAll(standIns(places, others));
      }
      probation.flappingCheck().ifPresent(this::giveUp);
      reached &= places.stream().allMatch(slot -> isFilled(service, probation, slot));
    }
    // What the last version had beyond this one stays until this one works.
    surplus.values().stream()
        .filter(slot -> !standIns.contains(slot))
        .filter(slot -> reached || wanted.version() == acceptedVersion || !slot.isServing())
        .forEach(this::empty);
    surplus.forEach(
        (id, slot) -> {
          reached &= slot.isEmpty();
          if (slot.isEmpty()) {
            slots.remove(id);
          }
        });
    return steps;
  }

  /** Whether the wanted instances are ready, and no other is left. */
  boolean isReached() {
    return reached;
  }

  /** Why the wanted version has to be given up. */
  Optional<String> obstacle() {
    return Optional.ofNullable(obstacle);
  }

  /**
   * A replacement starts first. One slot changes its version at a time, but drains have deadlines.
   */
  private void keepMany(ServiceSpec service, Probation probation, List<Slot> places) {
    places.forEach(slot -> tidy(service, probation, slot));
    boolean rolling = places.stream().anyMatch(slot -> isChanging(service, probation, slot));
    boolean mayGiveWay = places.size() > 1 && places.stream().allMatch(Slot::hasOneServing);
    for (int index = 0; index < places.size(); index++) {
      Slot slot = places.get(index);
      if (!slot.wishes.isEmpty()) {
        awaitRoom(probation, slot);
        mayGiveWay = mayGiveWay && !giveWay(service, slot);
      } else if (best(service, slot) == null
          && (!rolling || slot.staying().stream().allMatch(this::mustLeave))) {
        start(service, index, slot);
        rolling = true;
      }
    }
  }

  /**
   * The next instance is asked for only once no other of the service can be running. The one that
   * serves is retired only when the cluster holds room for the next, which may take a while.
   */
  private void keepOne(
      ServiceSpec service, Probation probation, List<Slot> places, Collection<Slot> others) {
    others.forEach(this::empty);
    for (Slot slot : places) {
      tidy(service, probation, slot);
      slot.staying().stream()
          .filter(instance -> !isGood(service, instance))
          .forEach(instance -> retire(slot, instance));
      if (!outdated(service, slot).isEmpty()) {
        probation
            .lackOfRoom(slot.outdatedSinceMillis(wanted.number(), clock.nowMillis))
            .ifPresent(this::giveUp);
      }
      if (slot.isEmpty() && others.stream().allMatch(Slot::isEmpty)) {
        start(service, 0, slot);
      }
      awaitRoom(probation, slot);
    }
  }

  /**
   * After a scale-down, an instance that serves stays for each remaining slot that does not. If
   * such a slot finds no room, one of these instances is offered up for it.
   */
  private List<Slot> standIns(List<Slot> places, Collection<Slot> others) {
    List<Slot> lacking = places.stream().filter(slot -> !slot.isServing()).toList();
    List<Slot> standIns = others.stream().filter(Slot::isServing).limit(lacking.size()).toList();
    if (!standIns.isEmpty() && lacking.stream().anyMatch(this::isOutOfPatience)) {
      empty(standIns.get(standIns.size() - 1));
    }
    return standIns;
  }

  /** Drops what a slot has no use for, and the old instance once the new one has settled. */
  private void tidy(ServiceSpec service, Probation probation, Slot slot) {
    Slot.Instance best = best(service, slot);
    List.copyOf(slot.wishes.entrySet()).stream()
        .filter(wish -> best != null || wish.getValue().version() != wanted.versionOf(service))
        .forEach(wish -> cancel(slot, wish.getKey()));
    // Of those that are outdated, the oldest has shown best that it works.
    Slot.Instance standIn =
        best != null && probation.hasSettled(best)
            ? null
            : slot.staying().stream()
                .filter(instance -> instance.isReady() && !instance.equals(best))
                .findFirst()
                .orElse(null);
    slot.staying().stream()
        .filter(instance -> !instance.equals(best) && !instance.equals(standIn))
        .forEach(instance -> retire(slot, instance));
  }

  private void awaitRoom(Probation probation, Slot slot) {
    slot.openWish()
        .flatMap(wish -> probation.lackOfRoom(wish.sinceMillis()))
        .ifPresent(this::giveUp);
  }

  /**
   * On a full cluster, the old version is offered up for the new while the other instances serve.
   * Returns whether it was.
   */
  private boolean giveWay(ServiceSpec service, Slot slot) {
    List<Slot.Instance> outdated = outdated(service, slot);
    if (outdated.isEmpty() || !isOutOfPatience(slot)) {
      return false;
    }
    outdated.forEach(instance -> retire(slot, instance));
    return true;
  }

  private boolean isOutOfPatience(Slot slot) {
    return slot.openWish()
        .filter(wish -> clock.isDue(wish.sinceMillis() + ROOM_PATIENCE_MILLIS))
        .isPresent();
  }

  /** Whether it has anything but one instance that serves. */
  private boolean isChanging(ServiceSpec service, Probation probation, Slot slot) {
    Slot.Instance best = best(service, slot);
    return !slot.hasOneServing()
        || !slot.wishes.isEmpty()
        || (best != null && !probation.hasSettled(best));
  }

  private boolean isFilled(ServiceSpec service, Probation probation, Slot slot) {
    if (acceptedVersion == 0) {
      // An instance that came up and crashed is being restarted, which is as good as it gets.
      int version = wanted.versionOf(service);
      return slot.readyVersion == version
          && slot.instances.values().stream().allMatch(each -> each.version() == version);
    }
    Slot.Instance best = best(service, slot);
    return best != null && probation.hasPassed(best) && slot.instances.size() == 1;
  }

  private Slot.@Nullable Instance best(ServiceSpec service, Slot slot) {
    return slot.staying().stream()
        .filter(instance -> isGood(service, instance))
        .min(Comparator.comparing(instance -> !instance.isReady()))
        .orElse(null);
  }

  private List<Slot.Instance> outdated(ServiceSpec service, Slot slot) {
    return slot.staying().stream()
        .filter(instance -> instance.version() != wanted.versionOf(service))
        .toList();
  }

  private boolean isGood(ServiceSpec service, Slot.Instance instance) {
    return instance.version() == wanted.versionOf(service) && !mustLeave(instance);
  }

  private boolean mustLeave(Slot.Instance instance) {
    return draining.contains(instance.container().node());
  }

  private void giveUp(String reason) {
    obstacle = reason;
  }

  private void start(ServiceSpec service, int index, Slot slot) {
    int version = wanted.versionOf(service);
    if (slot.failedVersion != version || clock.isDue(slot.pausedUntilMillis)) {
      Task task = new Task(service.name(), index, service.instances(), slot.attempt + 1, version);
      String key = service.name() + "/" + index + "/" + newKeys.get();
      slot.wishes.put(key, new Slot.Wish(version, clock.nowMillis, false));
      steps.add(
          new Step.Start(
              new Ask(
                  key, 1, service.resources(), 0, service.launch(), task, service.placement())));
      clock.reviewBy(clock.nowMillis + ROOM_PATIENCE_MILLIS);
    }
  }

  private void empty(Slot slot) {
    List.copyOf(slot.wishes.keySet()).forEach(key -> cancel(slot, key));
    slot.staying().forEach(instance -> retire(slot, instance));
  }

  private void cancel(Slot slot, String key) {
    Slot.Wish wish = requireNonNull(slot.wishes.get(key));
    if (!wish.cancelling()) {
      slot.wishes.put(key, new Slot.Wish(wish.version(), wish.sinceMillis(), true));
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
