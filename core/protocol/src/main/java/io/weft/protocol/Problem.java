package io.weft.protocol;

import static java.util.Objects.requireNonNull;

import io.weft.api.Refusal;

/** A {@link Refusal} on the wire, and the body of every HTTP error. */
public record Problem(Refusal.Kind kind, String message) {
  public Problem {
    requireNonNull(kind);
    requireNonNull(message);
  }

  public static Problem of(Refusal refusal) {
    return new Problem(refusal.kind(), refusal.getMessage());
  }

  public Refusal toRefusal() {
    return new Refusal(kind, message);
  }
}
