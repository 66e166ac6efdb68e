package io.weft.masters.service;

import static java.util.Objects.requireNonNull;

import io.weft.api.Ask;
import io.weft.api.Durations;
import io.weft.api.Revision;
import io.weft.api.ServiceSpec;
import io.weft.api.Task;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** One look at every slot of an app. It marks in the slots whatever it calls for. */
final class Review {
  /** How long a replacement waits for room before the instance that it replaces makes some. */
  static final long ROOM_PATIENCE_MILLIS = 3000;

  private final List<Step> steps = new ArrayList<>();
  private final Revision wanted;
  private final int acceptedVersion;
  private final Set<String> draining;
  private final long nowMillis;
  private final Supplier<String> newKeys;
  private OptionalLong next = OptionalLong.empty();
  private @Nullable String obstacle;
  private boolean reached = true;

  Review(
      Revision wanted,
      int acceptedVersion,
      Set<String> draining,
      long nowMillis,
      Supplier<String> newKeys) {
    this.wanted = wanted;
    this.acceptedVersion = acceptedVersion;
    this.draining = draining;
    this.nowMillis = nowMillis;
    this.newKeys = newKeys;
  }

  List<Step> of(NavigableMap<Slot.Id, Slot> slots) {
    NavigableMap<Slot.Id, Slot> surplus = new TreeMap<>(slots);
    for (ServiceSpec service : wanted.spec().services()) {
      List<Slot> places = new ArrayList<>();
      for (int index = 0; index < service.instances(); index++) {
        Slot.Id id = new Slot.Id(service.name(), index);
        places.add(slots.computeIfAbsent(id, first -> new Slot()));
        surplus.remove(id);
      }
      if (service.singleton()) {
        keepOne(
            service,
            places,
            surplus
                .subMap(
                    new Slot.Id(service.name(), 0), new Slot.Id(service.name(), Integer.MAX_VALUE))
                .values());
      } else {
        keepMany(service, places);
      }
      reached &= places.stream().allMatch(slot -> isFilled(service, slot));
    }
    // What the last version had beyond this one stays until this one works.
    surplus.values().stream()
        .filter(slot -> reached || wanted.version() == acceptedVersion || !slot.hasOneServing())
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

  OptionalLong next() {
    return next;
  }

  /**
   * A replacement starts first. One slot changes its version at a time, but drains have deadlines.
   */
  private void keepMany(ServiceSpec service, List<Slot> places) {
    places.forEach(slot -> tidy(service, slot));
    boolean rolling = places.stream().anyMatch(slot -> isChanging(service, slot));
    boolean mayGiveWay = places.size() > 1 && places.stream().allMatch(Slot::hasOneServing);
    for (int index = 0; index < places.size(); index++) {
      Slot slot = places.get(index);
      if (!slot.wishes.isEmpty()) {
        mayGiveWay &= !awaitRoom(service, slot, mayGiveWay);
      } else if (best(service, slot) == null
          && (!rolling || slot.staying().stream().allMatch(this::mustLeave))) {
        start(service, index, slot);
        rolling = true;
      }
    }
  }

  /** The next instance is asked for only once no other of the service can be running. */
  private void keepOne(ServiceSpec service, List<Slot> places, Collection<Slot> others) {
    others.forEach(this::empty);
    for (Slot slot : places) {
      tidy(service, slot);
      slot.staying().stream()
          .filter(instance -> !isGood(service, instance))
          .forEach(instance -> stop(slot, instance));
      if (slot.isEmpty() && others.stream().allMatch(Slot::isEmpty)) {
        start(service, 0, slot);
      }
      awaitRoom(service, slot, false);
    }
  }

  /** Drops what a slot has no use for, and the old instance once the new one has settled. */
  private void tidy(ServiceSpec service, Slot slot) {
    Slot.Instance best = best(service, slot);
    List.copyOf(slot.wishes.entrySet()).stream()
        .filter(wish -> best != null || wish.getValue().version() != wanted.versionOf(service))
        .forEach(wish -> cancel(slot, wish.getKey()));
    // Of those that are outdated, the oldest has shown best that it works.
    Slot.Instance standIn =
        best != null && hasSettled(service, best)
            ? null
            : slot.staying().stream()
                .filter(instance -> instance.isReady() && !instance.equals(best))
                .findFirst()
                .orElse(null);
    slot.staying().stream()
        .filter(instance -> !instance.equals(best) && !instance.equals(standIn))
        .forEach(instance -> stop(slot, instance));
  }

  /**
   * On a full cluster, the old version gives way to the new while the other instances serve.
   * Returns whether it did.
   */
  private boolean awaitRoom(ServiceSpec service, Slot slot, boolean mayGiveWay) {
    Slot.Wish wish =
        slot.wishes.values().stream().filter(each -> !each.cancelling()).findFirst().orElse(null);
    if (wish == null) {
      return false;
    }
    Duration patience = service.serving().startTimeout();
    if (isOnTrial() && isDue(wish.sinceMillis() + patience.toMillis())) {
      obstacle =
          "no node had room for an instance of "
              + service.name()
              + " ("
              + service.resources()
              + ") within "
              + Durations.format(patience);
    }
    List<Slot.Instance> outdated =
        slot.staying().stream().filter(instance -> instance.version() != wish.version()).toList();
    if (mayGiveWay && !outdated.isEmpty() && isDue(wish.sinceMillis() + ROOM_PATIENCE_MILLIS)) {
      outdated.forEach(instance -> stop(slot, instance));
      return true;
    }
    return false;
  }

  /** Whether it has anything but one instance that serves. */
  private boolean isChanging(ServiceSpec service, Slot slot) {
    Slot.Instance best = best(service, slot);
    return !slot.hasOneServing()
        || !slot.wishes.isEmpty()
        || (best != null && !hasSettled(service, best));
  }

  private boolean isFilled(ServiceSpec service, Slot slot) {
    if (acceptedVersion == 0) {
      // An instance that came up and crashed is being restarted, which is as good as it gets.
      int version = wanted.versionOf(service);
      return slot.readyVersion == version
          && slot.instances.values().stream().allMatch(each -> each.version() == version);
    }
    Slot.Instance best = best(service, slot);
    return best != null && hasSettled(service, best) && slot.instances.size() == 1;
  }

  /** Only a version that has yet to show that it works is watched for a while. */
  private boolean hasSettled(ServiceSpec service, Slot.Instance instance) {
    return instance.isReady()
        && (!isOnTrial() || isDue(instance.readySinceMillis() + service.settle().toMillis()));
  }

  private boolean isOnTrial() {
    return acceptedVersion != 0 && wanted.version() != acceptedVersion;
  }

  private Slot.@Nullable Instance best(ServiceSpec service, Slot slot) {
    return slot.staying().stream()
        .filter(instance -> isGood(service, instance))
        .min(Comparator.comparing(instance -> !instance.isReady()))
        .orElse(null);
  }

  private boolean isGood(ServiceSpec service, Slot.Instance instance) {
    return instance.version() == wanted.versionOf(service) && !mustLeave(instance);
  }

  private boolean mustLeave(Slot.Instance instance) {
    return draining.contains(instance.container().node());
  }

  private void start(ServiceSpec service, int index, Slot slot) {
    int version = wanted.versionOf(service);
    if (slot.failedVersion != version || isDue(slot.pausedUntilMillis)) {
      Task task = new Task(service.name(), index, service.instances(), slot.attempt + 1, version);
      String key = service.name() + "/" + index + "/" + newKeys.get();
      slot.wishes.put(key, new Slot.Wish(version, nowMillis, false));
      steps.add(
          new Step.Start(
              new Ask(
                  key, 1, service.resources(), 0, service.launch(), task, service.placement())));
      reviewBy(nowMillis + ROOM_PATIENCE_MILLIS);
    }
  }

  private void empty(Slot slot) {
    List.copyOf(slot.wishes.keySet()).forEach(key -> cancel(slot, key));
    slot.staying().forEach(instance -> stop(slot, instance));
  }

  private void cancel(Slot slot, String key) {
    Slot.Wish wish = requireNonNull(slot.wishes.get(key));
    if (!wish.cancelling()) {
      slot.wishes.put(key, new Slot.Wish(wish.version(), wish.sinceMillis(), true));
      steps.add(new Step.Cancel(key));
    }
  }

  private void stop(Slot slot, Slot.Instance instance) {
    slot.instances.put(
        instance.id(), new Slot.Instance(instance.container(), instance.readySinceMillis(), true));
    steps.add(new Step.Stop(instance.id()));
  }

  /** Whether a moment has come. If not, the next review is no later than it. */
  private boolean isDue(long atMillis) {
    if (atMillis > nowMillis) {
      reviewBy(atMillis);
    }
    return atMillis <= nowMillis;
  }

  private void reviewBy(long atMillis) {
    next = OptionalLong.of(Math.min(atMillis, next.orElse(Long.MAX_VALUE)));
  }
}
