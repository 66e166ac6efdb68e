package io.weft.masters.service;

import static java.util.Objects.requireNonNull;

import io.weft.api.Ask;
import io.weft.api.Container;
import io.weft.api.Exit;
import io.weft.api.Revision;
import io.weft.api.Task;
import io.weft.masters.Checkpoints;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.OptionalLong;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Knows an app's instances, and decides what brings them nearer to what its owner wants. It looks
 * only at how things stand, so a new master needs no account of how they came to be so.
 */
final class ServicePlan {
  /** How long it waits before it repeats a call that the ResourceManager has declined. */
  static final long DECLINED_PAUSE_MILLIS = 500;

  private static final int CHECKPOINT_VERSION = 1;

  private final NavigableMap<Slot.Id, Slot> slots = new TreeMap<>();
  private final int masterAttempt;
  private Set<String> draining = Set.of();
  private @Nullable Revision wanted;
  private int acceptedVersion;
  private int acceptedRevision;
  private int rejectedRevision;
  private @Nullable String fault;
  private long asksMade;
  private long acceptsAtMillis = Long.MIN_VALUE;
  private OptionalLong nextReview = OptionalLong.empty();

  /** The attempt keeps this master's ask keys apart from those of the masters before it. */
  ServicePlan(int masterAttempt) {
    this.masterAttempt = masterAttempt;
  }

  void want(Revision revision, int lastAcceptedVersion) {
    if (wanted != null && wanted.version() != revision.version()) {
      fault = null;
    }
    if (revision.version() == lastAcceptedVersion) {
      rejectedRevision = 0; // Its acceptance may have overtaken a rejection, which is then void.
    }
    wanted = revision;
    acceptedVersion = lastAcceptedVersion;
  }

  void draining(Set<String> nodes) {
    draining = nodes;
  }

  void adoptAsk(String key, Task task, long nowMillis) {
    slotOf(task).wishes.put(key, new Slot.Wish(task.version(), nowMillis, false));
  }

  void changed(Container container, long nowMillis) {
    slotOf(requireNonNull(container.task())).see(container, nowMillis);
  }

  void ended(Container container, long nowMillis) {
    Task task = requireNonNull(container.task());
    Exit exit = requireNonNull(container.exit());
    Slot slot = slotOf(task);
    slot.see(container, nowMillis);
    slot.instances.remove(container.id());
    if (container.stopCause() == null && !exit.isClustersDoing()) {
      slot.fail(
          task.version(),
          requireNonNull(container.endedAtMillis()) - container.grantedAtMillis(),
          nowMillis);
      // With nothing to revert to, a version that got as far as serving is worth restarting.
      if (acceptedVersion != 0 || !container.becameReady()) {
        blame(task, slot, task + " " + exit.message());
      }
    }
  }

  void refused(Ask ask, String reason, long nowMillis) {
    Slot slot = slotOf(ask.firstTask());
    slot.wishes.remove(ask.key());
    slot.fail(ask.firstTask().version(), 0, nowMillis);
    blame(ask.firstTask(), slot, reason);
  }

  void cancelled(String askKey) {
    slots.values().forEach(slot -> slot.wishes.remove(askKey));
  }

  /** Whether it was stopped has been heard before this answer. */
  void retirementAnswered(Container instance, long nowMillis) {
    Slot slot = slots.get(Slot.Id.of(requireNonNull(instance.task())));
    if (slot != null) {
      slot.retiring.remove(instance.id());
      if (slot.staying().stream().anyMatch(each -> each.id().equals(instance.id()))) {
        slot.retiresAtMillis = nowMillis + DECLINED_PAUSE_MILLIS;
      }
    }
  }

  /** The ResourceManager knows of something that this plan has yet to hear. */
  void acceptanceRefused(long nowMillis) {
    acceptedRevision = 0;
    acceptsAtMillis = nowMillis + DECLINED_PAUSE_MILLIS;
  }

  /** Returns what to call for now, and from here on counts it as called for. */
  List<Step> review(long nowMillis) {
    nextReview = OptionalLong.empty();
    Revision revision = wanted;
    if (revision == null || revision.number() == rejectedRevision) {
      return List.of();
    }
    boolean proven = revision.version() == acceptedVersion;
    if (fault != null && !proven) {
      return reject(revision, fault);
    }
    ReconcileClock clock = new ReconcileClock(nowMillis);
    Reconciler reconciler =
        new Reconciler(
            revision, acceptedVersion, draining, clock, () -> masterAttempt + "." + ++asksMade);
    List<Step> steps = reconciler.of(slots);
    boolean accepts =
        reconciler.isReached()
            && acceptedRevision != revision.number()
            && clock.isDue(acceptsAtMillis);
    nextReview = clock.next();
    if (reconciler.obstacle().isPresent()) {
      return Stream.concat(steps.stream(), reject(revision, reconciler.obstacle().get()).stream())
          .toList();
    }
    if (accepts) {
      acceptedRevision = revision.number();
      return Stream.concat(steps.stream(), Stream.of(new Step.Accept(revision))).toList();
    }
    return steps;
  }

  /** When the last review found that time alone will give something to do. */
  OptionalLong nextReviewMillis() {
    return nextReview;
  }

  /** Only the counts: all else the ResourceManager tells the next master. */
  byte[] save() {
    return Checkpoints.write(
        CHECKPOINT_VERSION,
        out -> {
          out.writeInt(slots.size());
          for (Map.Entry<Slot.Id, Slot> each : slots.entrySet()) {
            out.writeUTF(each.getKey().service());
            out.writeInt(each.getKey().index());
            out.writeInt(each.getValue().attempt);
            out.writeInt(each.getValue().failures);
            out.writeInt(each.getValue().failedVersion);
          }
        });
  }

  void restore(byte[] checkpoint) {
    Checkpoints.read(
        checkpoint,
        CHECKPOINT_VERSION,
        in -> {
          for (int left = in.readInt(); left > 0; left--) {
            Slot slot = new Slot();
            slots.put(new Slot.Id(in.readUTF(), in.readInt()), slot);
            slot.attempt = in.readInt();
            slot.failures = in.readInt();
            slot.failedVersion = in.readInt();
          }
        });
  }

  /** Only a service that is new in the wanted version can be the end of that version. */
  private void blame(Task task, Slot slot, String reason) {
    Revision revision = wanted;
    if (fault == null && revision != null && revision.version() != acceptedVersion) {
      revision
          .spec()
          .service(task.name())
          .filter(
              service ->
                  revision.versionOf(service) == task.version()
                      && slot.failures > service.retries())
          .filter(service -> Probation.isNew(task.version(), revision, acceptedVersion))
          .ifPresent(service -> fault = reason);
    }
  }

  private List<Step> reject(Revision revision, String reason) {
    rejectedRevision = revision.number();
    return List.of(new Step.Reject(revision, reason));
  }

  private Slot slotOf(Task task) {
    return slots.computeIfAbsent(Slot.Id.of(task), id -> new Slot());
  }
}
