package io.weft.engine.scheduling;

import static java.util.Objects.requireNonNull;

import io.weft.api.Placement;
import io.weft.api.Task;
import io.weft.engine.state.Asks;
import org.jspecify.annotations.Nullable;

/**
 * An app's most urgent ask of one size and placement, its need of a master, or a service's next
 * instance.
 */
final class PendingRequest {
  static final long NEVER = Long.MAX_VALUE;

  final SchedulerApp app;
  final Shape shape;
  final Mask mask;

  /** Null for the master's container, and for a replacement. */
  final Asks.@Nullable Progress ask;

  /** What it stands for, if it goes ahead of the lines. */
  final @Nullable Replacement replacement;

  private final boolean plain;

  boolean open = true;

  /** Its shape fits and its placement does not, so it is out of line until something changes. */
  boolean deferred;

  /** When it first turned down room that was not where it prefers. */
  long holdingOutSinceMillis = NEVER;

  /** When it may reserve room, if others keep passing it. */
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

  /** The master's container has none. */
  Task task() {
    return replacement != null ? replacement.need().task() : requireNonNull(ask).nextTask();
  }

  Placement placement() {
    if (replacement != null) {
      return replacement.need().placement();
    }
    return ask == null ? Placement.ANYWHERE : ask.ask().placement();
  }

  int priority() {
    return ask == null ? Integer.MAX_VALUE : ask.ask().priority();
  }

  /** How many containers it must get at once. */
  int members() {
    return !plain && ask != null && placement().gang() ? ask.left() : 1;
  }

  /** How many more containers it and the asks like it are for. */
  long left() {
    return ask == null || placement().gang() ? members() : ask.waitingLikeIt();
  }

  Placement.Spread spread() {
    boolean serves =
        replacement != null
            || (ask != null && ask.ask().launch() != null && ask.ask().launch().serving() != null);
    return serves && placement().spread() == Placement.Spread.NONE
        ? Placement.Spread.EVEN
        : placement().spread();
  }

  /** Whether a room takes at most one. */
  boolean isExclusive() {
    return spread() == Placement.Spread.ONE_PER_NODE || spread() == Placement.Spread.ONE_PER_RACK;
  }

  boolean hasPreferences() {
    return !placement().nodes().isEmpty()
        || !placement().racks().isEmpty()
        || !placement().avoid().isEmpty();
  }

  /** Whether any node that its shape fits will do. */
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
