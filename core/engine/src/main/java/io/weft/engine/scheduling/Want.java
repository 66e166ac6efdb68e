package io.weft.engine.scheduling;

import io.weft.api.Placement;
import io.weft.engine.state.Asks;
import org.jspecify.annotations.Nullable;

/** An app's most urgent ask of one size and placement, or its need of a master. */
final class Want {
  static final long NEVER = Long.MAX_VALUE;

  final Applicant app;
  final Shape shape;
  final Mask mask;

  /** Null for the master's container. */
  final Asks.@Nullable Progress ask;

  private final boolean plain;

  boolean open = true;

  /** Its shape fits and its placement does not, so it is out of line until something changes. */
  boolean deferred;

  /** When it first turned down room that was not where it prefers. */
  long holdingOutSinceMillis = NEVER;

  /** When it may reserve room, if others keep passing it. */
  long reservesAtMillis = NEVER;

  int reservations;

  Want(Applicant app, Shape shape, Mask mask, Asks.@Nullable Progress ask) {
    this.app = app;
    this.shape = shape;
    this.mask = mask;
    this.ask = ask;
    this.plain = !placement().gang() && !hasPreferences() && spread() == Placement.Spread.NONE;
  }

  @Nullable String key() {
    return ask == null ? null : ask.ask().key();
  }

  Placement placement() {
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
        ask != null && ask.ask().launch() != null && ask.ask().launch().serving() != null;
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

  static int byUrgency(Want one, Want other) {
    if (one.ask == null || other.ask == null) {
      return Boolean.compare(one.ask != null, other.ask != null);
    }
    return one.priority() == other.priority()
        ? Integer.compare(one.ask.number(), other.ask.number())
        : Integer.compare(other.priority(), one.priority());
  }
}
