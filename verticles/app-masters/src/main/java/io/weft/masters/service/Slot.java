package io.weft.masters.service;

import static java.util.Objects.requireNonNull;

import io.weft.api.Container;
import io.weft.api.ContainerId;
import io.weft.api.ExitCause;
import io.weft.api.ServiceSpec;
import io.weft.api.Task;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Function;

/** One index of a service, with the containers that run there, are starting or are stopping. */
final class Slot {
  private static final long FIRST_PAUSE_MILLIS = 500;
  private static final long LONGEST_PAUSE_MILLIS = 30_000;

  /** An instance that lived this long has worked, so its end resets the count of failures. */
  private static final long HEALTHY_LIFE_MILLIS = 30_000;

  /** A service's name and an index in it. */
  record Id(String service, int index) implements Comparable<Id> {
    static Id of(Task task) {
      return new Id(task.name(), task.index());
    }

    @Override
    public int compareTo(Id other) {
      return Comparator.comparing(Id::service).thenComparingInt(Id::index).compare(this, other);
    }
  }

  /** A live container. */
  record Instance(Container container, long readySinceMillis) {
    ContainerId id() {
      return container.id();
    }

    int version() {
      return requireNonNull(container.task()).version();
    }

    boolean isReady() {
      return container.becameReady();
    }

    boolean isStopping() {
      return container.stopCause() != null;
    }
  }

  /** An ask that has not been granted. An ask that is being cancelled may still be granted. */
  record PendingAsk(Task task, long sinceMillis, boolean cancelling) {}

  final NavigableMap<ContainerId, Instance> instances = new TreeMap<>();
  final NavigableMap<String, PendingAsk> asks = new TreeMap<>();

  /** The instances whose retirement has been requested and not yet answered. */
  final Set<ContainerId> retiring = new HashSet<>();

  /** After a retirement has been declined, no other is requested before this time. */
  long retiresAtMillis = Long.MIN_VALUE;

  /** The highest attempt among the slot's containers so far. */
  int attempt;

  /** How often instances of {@link #failedVersion} have failed in a row. */
  int failures;

  /** Whether the last of those failures came before the program ran, as in a pull. */
  boolean failedToLaunch;

  int failedVersion;
  long pausedUntilMillis = Long.MIN_VALUE;

  /**
   * The last version that became ready here. It is 0 if none has, or the room was given up since.
   */
  int readyVersion;

  private int outdatedByRevision;
  private long outdatedSinceMillis;

  /** The instances that have not been told to stop, the oldest first. */
  List<Instance> staying() {
    return instances.values().stream().filter(instance -> !instance.isStopping()).toList();
  }

  boolean isServing() {
    return staying().stream().anyMatch(Instance::isReady);
  }

  /**
   * Whether an instance of the service starts here, and follows no crash. It may follow failed
   * launches, while the service's retries last.
   */
  boolean isStartingAfresh(ServiceSpec service) {
    boolean isForgiven = failures == 0 || (failedToLaunch && failures <= service.retries());
    return staying().stream()
        .anyMatch(
            each ->
                !each.isReady()
                    && (each.version() != failedVersion || isForgiven)
                    && service.name().equals(requireNonNull(each.container().task()).name()));
  }

  boolean hasOneServing() {
    return instances.size() == 1 && isServing();
  }

  Optional<PendingAsk> openAsk() {
    return asks.values().stream().filter(ask -> !ask.cancelling()).findFirst();
  }

  /** When a revision first found an outdated instance in this slot. */
  long outdatedSinceMillis(int revision, long nowMillis) {
    if (outdatedByRevision != revision) {
      outdatedByRevision = revision;
      outdatedSinceMillis = nowMillis;
    }
    return outdatedSinceMillis;
  }

  boolean isEmpty() {
    return instances.isEmpty() && asks.isEmpty();
  }

  void update(Container container, long nowMillis) {
    Instance before = instances.get(container.id());
    long readySince = before != null && before.isReady() ? before.readySinceMillis() : nowMillis;
    instances.put(container.id(), new Instance(container, readySince));
    asks.remove(requireNonNull(container.ask()));
    attempt = Math.max(attempt, requireNonNull(container.task()).attempt());
    if (container.becameReady() && container.stopCause() == null) {
      readyVersion = requireNonNull(container.task()).version();
    } else if (instances.size() == 1
        && (container.stopCause() == ExitCause.PREEMPTED
            || container.stopCause() == ExitCause.SCALED_DOWN)) {
      readyVersion = 0;
    }
  }

  void restartWaits(long nowMillis) {
    asks.replaceAll((key, ask) -> new PendingAsk(ask.task(), nowMillis, ask.cancelling()));
  }

  /** Hands each instance and ask to the slot that {@code slotOf} gives for its task. */
  void handOver(Function<Task, Slot> slotOf) {
    for (Instance instance : List.copyOf(instances.values())) {
      Slot next = slotOf.apply(requireNonNull(instance.container().task()));
      instances.remove(instance.id());
      next.instances.put(instance.id(), instance);
      next.attempt = Math.max(next.attempt, attempt);
      if (retiring.remove(instance.id())) {
        next.retiring.add(instance.id());
      }
    }
    for (String key : List.copyOf(asks.keySet())) {
      PendingAsk ask = requireNonNull(asks.remove(key));
      slotOf.apply(ask.task()).asks.put(key, ask);
    }
  }

  /**
   * Records a failure. The first restart is immediate. The second waits 0.5 s, and the pause then
   * doubles up to 30 s.
   */
  void fail(int version, long livedMillis, long nowMillis) {
    boolean inARow = version == failedVersion && livedMillis < HEALTHY_LIFE_MILLIS;
    failures = inARow ? failures + 1 : 1;
    failedVersion = version;
    long pause = failures == 1 ? 0 : FIRST_PAUSE_MILLIS << Math.min(failures - 2, 16);
    pausedUntilMillis = nowMillis + Math.min(pause, LONGEST_PAUSE_MILLIS);
  }
}
