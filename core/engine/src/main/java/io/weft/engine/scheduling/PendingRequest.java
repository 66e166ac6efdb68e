package io.weft.engine.scheduling;

import static java.util.Objects.requireNonNull;

import io.weft.api.ContainerId;
import io.weft.api.Launch;
import io.weft.api.Placement;
import io.weft.api.Serving;
import io.weft.api.Task;
import io.weft.engine.state.Asks;
import org.jspecify.annotations.Nullable;

/**
 * Something that an app waits for, as the scheduler sees it. It is one of three things:
 *
 * <ul>
 *   <li>the app's most urgent ask of one size and placement, which also stands for the like asks
 *       behind it;
 *   <li>the container for the app's master;
 *   <li>a service's next instance, for a {@link Replacement}.
 * </ul>
 */
final class PendingRequest {
  static final long NEVER = Long.MAX_VALUE;

  final SchedulerApp app;
  final Shape shape;
  final Mask mask;

  /** Null for the master's container, and for a replacement. */
  final Asks.@Nullable Progress ask;

  /** Set only for a service's next instance, which is served ahead of the queues' order. */
  final @Nullable Replacement replacement;

  private final boolean plain;

  /**
   * False once the request is granted or withdrawn. Reservations and plans may still refer to it.
   */
  boolean open = true;

  /**
   * The shape fits some node but the placement does not, so the request is skipped until something
   * changes.
   */
  boolean deferred;

  /** When the request first turned down room that was not where it prefers. */
  long localityWaitSinceMillis = NEVER;

  /** When the request may make a reservation, if later requests keep being served before it. */
  long reservesAtMillis = NEVER;

  int reservations;

  PendingRequest(SchedulerApp app, Shape shape, Mask mask, Asks.@Nullable Progress ask) {
    this(app, shape, mask, ask, null);
  }

  PendingRequest(Replacement replacement, Shape shape, Mask mask) {
    this(replacement.app, shape, mask, null, replacement);
  }

  private PendingRequest(
      SchedulerApp app,
      Shape shape,
      Mask mask,
      Asks.@Nullable Progress ask,
      @Nullable Replacement replacement) {
    this.replacement = replacement;
    this.app = app;
    this.shape = shape;
    this.mask = mask;
    this.ask = ask;
    this.plain = !placement().gang() && !hasPreferences() && spread() == Placement.Spread.NONE;
  }

  @Nullable String key() {
    return ask == null ? null : ask.ask().key();
  }

  /** Must not be called for a master's container, which has no task. */
  Task task() {
    return replacement != null ? replacement.need().task() : requireNonNull(ask).nextTask();
  }

  Placement placement() {
    if (replacement != null) {
      return replacement.need().placement();
    }
    return ask == null ? Placement.ANYWHERE : ask.ask().placement();
  }

  /** Null unless the request is for a container that serves. */
  @Nullable Serving serving() {
    if (replacement != null) {
      return replacement.need().serving();
    }
    Launch launch = ask == null ? null : ask.ask().launch();
    return launch == null ? null : launch.serving();
  }

  /** Whether the request has {@link InstanceConstraints}. */
  boolean isConstrained() {
    Serving serving = serving();
    return serving != null
        && (!serving.volumes().isEmpty()
            || !serving.fixedPorts().isEmpty()
            || app.state.runsPerNode(task()));
  }

  /** Whether the request is granted only once this container has ended. */
  boolean follows(ContainerId container) {
    return replacement != null
        && replacement.need().holderLeavesFirst()
        && replacement.need().holder().id().equals(container);
  }

  int priority() {
    return ask == null ? Integer.MAX_VALUE : ask.ask().priority();
  }

  /** How many containers must be granted at once. It is 1 unless the ask is a gang. */
  int gangSize() {
    return !plain && ask != null && placement().gang() ? ask.left() : 1;
  }

  /** How many containers are still to be granted, for this ask and the like asks behind it. */
  long left() {
    return ask == null || placement().gang() ? gangSize() : ask.waitingOfKind();
  }

  /** A service's instances spread evenly unless their placement says otherwise. */
  Placement.Spread spread() {
    return serving() != null && placement().spread() == Placement.Spread.NONE
        ? Placement.Spread.EVEN
        : placement().spread();
  }

  /** Whether a node may hold at most one of the request's containers. */
  boolean isExclusive() {
    return spread() == Placement.Spread.ONE_PER_NODE || spread() == Placement.Spread.ONE_PER_RACK;
  }

  boolean hasPreferences() {
    return !placement().nodes().isEmpty()
        || !placement().racks().isEmpty()
        || !placement().avoid().isEmpty();
  }

  /** Whether any node that the shape fits will do: there is no gang, preference or spread. */
  boolean isPlain() {
    return plain;
  }

  static int byUrgency(PendingRequest one, PendingRequest other) {
    if (one.ask == null || other.ask == null) {
      return Boolean.compare(one.ask != null, other.ask != null);
    }
    return one.priority() == other.priority()
        ? Integer.compare(one.ask.number(), other.ask.number())
        : Integer.compare(other.priority(), one.priority());
  }
}
