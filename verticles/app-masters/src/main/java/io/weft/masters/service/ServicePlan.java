package io.weft.masters.service;

import static java.util.Objects.requireNonNull;

import io.weft.api.Ask;
import io.weft.api.Container;
import io.weft.api.Exit;
import io.weft.api.Revision;
import io.weft.api.Task;
import io.weft.api.Upstream;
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
 * Tracks an app's instances, and decides the steps that bring them nearer to what the app's owner
 * wants. The plan looks only at the present state, so a new master needs no history.
 */
final class ServicePlan {
  /** The pause before a call that the ResourceManager has declined is repeated. */
  static final long DECLINED_PAUSE_MILLIS = 500;

  private static final int CHECKPOINT_VERSION = 1;

  /** After a pass, the next one waits a millisecond for so many slots: 50 ms for 1,000. */
  private static final int SLOTS_PER_PAUSE_MILLI = 20;

  private final NavigableMap<Slot.Id, Slot> slots = new TreeMap<>();
  private final int masterAttempt;
  private Set<Upstream> upstreams = Set.of();
  private SlotLayout layout = SlotLayout.EMPTY;
  private @Nullable Revision wanted;
  private int acceptedVersion;
  private int acceptedRevision;
  private int rejectedRevision;
  private @Nullable String failure;
  private long asksMade;
  private long acceptsAtMillis = Long.MIN_VALUE;
  private long reconciledAtMillis = Long.MIN_VALUE;
  private OptionalLong nextReconcile = OptionalLong.empty();

  /** The attempt keeps this master's ask keys apart from those of the masters before it. */
  ServicePlan(int masterAttempt) {
    this.masterAttempt = masterAttempt;
  }

  void want(Revision revision, int lastAcceptedVersion) {
    if (wanted != null && wanted.version() != revision.version()) {
      failure = null;
    }
    if (revision.version() == lastAcceptedVersion) {
      rejectedRevision = 0; // An acceptance may have overtaken a rejection, which is then void.
    }
    wanted = revision;
    acceptedVersion = lastAcceptedVersion;
  }

  void draining(Set<String> nodes) {
    layout = new SlotLayout(nodes, layout.nodeSlots());
  }

  void nodeSlots(Map<String, Map<Integer, String>> byService) {
    layout = new SlotLayout(layout.draining(), byService);
  }

  void upstreams(Set<Upstream> available) {
    upstreams = available;
  }

  void adoptAsk(String key, Task task, long nowMillis) {
    slotOf(task).asks.put(key, new Slot.PendingAsk(task.version(), nowMillis, false));
  }

  void changed(Container container, long nowMillis) {
    slotOf(requireNonNull(container.task())).update(container, nowMillis);
  }

  void ended(Container container, long nowMillis) {
    Task task = requireNonNull(container.task());
    Exit exit = requireNonNull(container.exit());
    Slot slot = slotOf(task);
    slot.update(container, nowMillis);
    slot.instances.remove(container.id());
    if (container.stopCause() == null && !exit.isClustersDoing()) {
      slot.fail(
          task.version(),
          requireNonNull(container.endedAtMillis()) - container.grantedAtMillis(),
          nowMillis);
      // With nothing to revert to, a version that got as far as serving is worth restarting.
      if (acceptedVersion != 0 || !container.becameReady()) {
        recordFailure(task, slot, task + " " + exit.message());
      }
    }
  }

  void refused(Ask ask, String reason, long nowMillis) {
    Slot slot = slotOf(ask.firstTask());
    slot.asks.remove(ask.key());
    slot.fail(ask.firstTask().version(), 0, nowMillis);
    recordFailure(ask.firstTask(), slot, reason);
  }

  void cancelled(String askKey) {
    slots.values().forEach(slot -> slot.asks.remove(askKey));
  }

  /**
   * If the instance was stopped, the plan has been told so before this answer. An instance that is
   * still staying means that the retirement was declined.
   */
  void retirementAnswered(Container instance, long nowMillis) {
    Slot slot = slots.get(Slot.Id.of(requireNonNull(instance.task())));
    if (slot != null) {
      slot.retiring.remove(instance.id());
      if (slot.staying().stream().anyMatch(each -> each.id().equals(instance.id()))) {
        slot.retiresAtMillis = nowMillis + DECLINED_PAUSE_MILLIS;
      }
    }
  }

  /**
   * The ResourceManager knows of a change that has not reached this plan yet, so the acceptance is
   * tried again after a pause.
   */
  void acceptanceRefused(long nowMillis) {
    acceptedRevision = 0;
    acceptsAtMillis = nowMillis + DECLINED_PAUSE_MILLIS;
  }

  /** Returns the steps to take now. The plan then counts those steps as taken. */
  List<Step> reconcile(long nowMillis) {
    reconciledAtMillis = nowMillis;
    nextReconcile = OptionalLong.empty();
    Revision revision = wanted;
    if (revision == null || revision.number() == rejectedRevision) {
      return List.of();
    }
    boolean proven = revision.version() == acceptedVersion;
    if (failure != null && !proven) {
      return reject(revision, failure);
    }
    ReconcileClock clock = new ReconcileClock(nowMillis);
    Reconciler reconciler =
        new Reconciler(
            revision, acceptedVersion, layout, clock, () -> masterAttempt + "." + ++asksMade);
    List<Step> steps = reconciler.reconcile(slots, upstreams);
    boolean accepts =
        reconciler.isReached()
            && acceptedRevision != revision.number()
            && clock.isDue(acceptsAtMillis);
    nextReconcile = clock.next();
    if (reconciler.rejection().isPresent()) {
      return Stream.concat(steps.stream(), reject(revision, reconciler.rejection().get()).stream())
          .toList();
    }
    if (accepts) {
      acceptedRevision = revision.number();
      return Stream.concat(steps.stream(), Stream.of(new Step.Accept(revision))).toList();
    }
    return steps;
  }

  /**
   * How long to gather events before the next {@link #reconcile}. A pass visits every slot, so with
   * a pass for each event, a service's start would cost the square of its instances.
   */
  long pauseMillis(long nowMillis) {
    return Math.max(nowMillis, reconciledAtMillis + slots.size() / SLOTS_PER_PAUSE_MILLI)
        - nowMillis;
  }

  /** When {@link #reconcile} is next due, even if no event arrives. */
  OptionalLong nextReconcileMillis() {
    return nextReconcile;
  }

  /**
   * Saves only the counts of attempts and failures. The ResourceManager tells the next master
   * everything else.
   */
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

  /**
   * Marks the wanted version as failed once a slot has used up its retries. Only a service that is
   * new in that version can fail it.
   */
  private void recordFailure(Task task, Slot slot, String reason) {
    Revision revision = wanted;
    if (failure == null && revision != null && revision.version() != acceptedVersion) {
      revision
          .spec()
          .service(task.name())
          .filter(
              service ->
                  revision.versionOf(service) == task.version()
                      && slot.failures > service.retries())
          .filter(service -> Probation.isNew(task.version(), revision, acceptedVersion))
          .ifPresent(service -> failure = reason);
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
