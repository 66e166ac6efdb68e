package io.weft.masters.service;

import static java.util.Objects.requireNonNull;

import io.weft.api.Ask;
import io.weft.api.Canaries;
import io.weft.api.Container;
import io.weft.api.Exit;
import io.weft.api.ExitCause;
import io.weft.api.Revision;
import io.weft.api.ServiceSpec;
import io.weft.api.Task;
import io.weft.api.Upstream;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Tracks an app's instances, and decides the steps that bring them nearer to what the app's owner
 * wants. The plan looks only at the present state, so a new master needs no history.
 */
final class ServicePlan {
  /** The pause before a call that the ResourceManager has declined is repeated. */
  static final long DECLINED_PAUSE_MILLIS = 500;

  /** After a pass, the next one waits a millisecond for so many slots: 50 ms for 1,000. */
  private static final int SLOTS_PER_PAUSE_MILLI = 20;

  private final Slots slots = new Slots();
  private final int masterAttempt;
  private Set<Upstream> upstreams = Set.of();
  private SlotLayout layout = SlotLayout.EMPTY;
  private @Nullable Goal wanted;

  /** What runs beside the wanted canaries, if there are any. */
  private @Nullable Goal stable;

  private boolean canariesHaveEnded;
  private int acceptedRevision;
  private int rejectedRevision;
  private @Nullable String failure;
  private long asksMade;
  private boolean wasPulling;
  private long pulledAtMillis = Long.MIN_VALUE;
  private long acceptsAtMillis = Long.MIN_VALUE;
  private long reconciledAtMillis = Long.MIN_VALUE;
  private OptionalLong nextReconcile = OptionalLong.empty();

  /** The attempt keeps this master's ask keys apart from those of the masters before it. */
  ServicePlan(int masterAttempt) {
    this.masterAttempt = masterAttempt;
  }

  void want(Revision revision, int acceptedVersion) {
    want(Goal.of(revision, acceptedVersion));
    canariesHaveEnded |= stable != null;
    stable = null;
    slots.regroup(null);
  }

  void want(Canaries canaries) {
    want(Goal.of(canaries));
    stable = Goal.of(canaries.stable(), canaries.stable().version());
    slots.regroup(canaries);
  }

  private void want(Goal goal) {
    if (wanted != null && wanted.revision().version() != goal.revision().version()) {
      failure = null;
    }
    if (goal.isAccepted()) {
      rejectedRevision = 0; // An acceptance may have overtaken a rejection, which is then void.
    }
    wanted = goal;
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
    slots.of(task).asks.put(key, new Slot.PendingAsk(task, nowMillis, false));
  }

  void changed(Container container, long nowMillis) {
    slots.of(requireNonNull(container.task())).update(container, nowMillis);
  }

  void ended(Container container, long nowMillis) {
    Task task = requireNonNull(container.task());
    Exit exit = requireNonNull(container.exit());
    Slot slot = slots.of(task);
    slot.update(container, nowMillis);
    slot.instances.remove(container.id());
    if (container.hasCrashed()) {
      slot.fail(task.version(), ranMillis(container, exit), nowMillis);
      slot.failedToLaunch = exit.cause() == ExitCause.LAUNCH_FAILED;
      // With nothing to revert to, a version that got as far as serving is worth restarting.
      if ((wanted != null && wanted.acceptedVersion() != 0) || !container.becameReady()) {
        recordFailure(
            task,
            exit.isImageRefused() ? Integer.MAX_VALUE : slot.failures,
            task + " " + exit.message());
      }
    }
  }

  void refused(Ask ask, String reason, long nowMillis) {
    Slot slot = slots.of(ask.firstTask());
    slot.asks.remove(ask.key());
    slot.fail(ask.firstTask().version(), 0, nowMillis);
    recordFailure(ask.firstTask(), slot.failures, reason);
  }

  void cancelled(String askKey) {
    slots.all().forEach(slot -> slot.asks.remove(askKey));
  }

  /**
   * If the instance was stopped, the plan has been told so before this answer. An instance that is
   * still staying means that the retirement was declined.
   */
  void retirementAnswered(Container instance, long nowMillis) {
    Slot slot = slots.find(requireNonNull(instance.task())).orElse(null);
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
    Goal goal = wanted;
    if (goal == null || goal.revision().number() == rejectedRevision) {
      return List.of();
    }
    Revision revision = goal.revision();
    if (failure != null && !goal.isAccepted()) {
      return List.of(reject(revision, failure));
    }
    if (canariesHaveEnded) {
      // A canary may have waited for room for days, which must not fail its promotion at once.
      canariesHaveEnded = false;
      slots.all().forEach(slot -> slot.restartWaits(nowMillis));
    }
    boolean pulls = mayBePulling(goal);
    pulledAtMillis = pulls || wasPulling ? nowMillis : pulledAtMillis;
    wasPulling = pulls;
    ReconcileClock clock = new ReconcileClock(nowMillis, pulledAtMillis);
    Steps pass = new Steps(clock, () -> masterAttempt + "." + ++asksMade);
    Reconciler reconciler = new Reconciler(layout, upstreams, clock, pass);
    if (stable != null) {
      // The update may be the cure for a stable version that fails, so it does not wait for that.
      reconciler.reconcile(stable, slots.regular);
    }
    boolean reached = reconciler.reconcile(goal, stable == null ? slots.regular : slots.ofCanaries);
    List<Step> steps = new ArrayList<>(pass.taken());
    if (pass.rejection().isPresent()) {
      steps.add(reject(revision, pass.rejection().get()));
    } else if (reached && acceptedRevision != revision.number() && clock.isDue(acceptsAtMillis)) {
      acceptedRevision = revision.number();
      steps.add(new Step.Accept(revision));
    }
    nextReconcile = clock.next();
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

  byte[] save() {
    return slots.save();
  }

  void restore(byte[] checkpoint) {
    slots.restore(checkpoint);
  }

  /**
   * Marks the wanted version as failed once a slot has used up its retries. Only a service that is
   * new in that version can fail it.
   */
  private void recordFailure(Task task, int failures, String reason) {
    Goal goal = wanted;
    if (failure == null && goal != null) {
      goal.services().stream()
          .filter(service -> service.name().equals(task.name()) && goal.isNew(service))
          .filter(service -> goal.revision().versionOf(service) == task.version())
          .filter(service -> failures > service.retries())
          .forEach(service -> failure = reason);
    }
  }

  /** The time that a container spent on its image and files says nothing of its health. */
  private static long ranMillis(Container container, Exit exit) {
    if (exit.cause() == ExitCause.LAUNCH_FAILED && !container.becameReady()) {
      return 0;
    }
    long knownMillis = exit.usage().runMillis();
    return knownMillis > 0
        ? knownMillis
        : requireNonNull(container.endedAtMillis()) - container.grantedAtMillis();
  }

  /**
   * Whether an instance with an image is on its way to being ready, and has not crashed. Its node
   * ends such an instance if the pull stalls or the start takes too long, so other instances can
   * wait for it.
   */
  private boolean mayBePulling(Goal goal) {
    List<ServiceSpec> withImages =
        goal.revision().spec().services().stream()
            .filter(service -> service.launch().image() != null)
            .toList();
    return !withImages.isEmpty()
        && slots
            .all()
            .anyMatch(
                slot ->
                    !slot.hasOneServing() && withImages.stream().anyMatch(slot::isStartingAfresh));
  }

  private Step reject(Revision revision, String reason) {
    rejectedRevision = revision.number();
    return new Step.Reject(revision, reason);
  }
}
