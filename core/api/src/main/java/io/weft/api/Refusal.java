package io.weft.api;

import static java.util.Objects.requireNonNull;

/**
 * A request that was turned down. Its message names the cause, and the remedy where there is one.
 */
public final class Refusal extends RuntimeException {
  private static final long serialVersionUID = 1;

  /** The kind of cause. Only {@link #UNAVAILABLE} is worth a retry. */
  public enum Kind {
    INVALID,
    TOO_LARGE,
    UNAUTHENTICATED,
    FORBIDDEN,
    NOT_FOUND,
    CONFLICT,
    UNAVAILABLE,
    FAILED
  }

  private final Kind kind;

  public Refusal(Kind kind, String message) {
    super(message, null, false, false);
    this.kind = kind;
  }

  public static Refusal invalid(String message) {
    return new Refusal(Kind.INVALID, message);
  }

  public static Refusal notFound(String message) {
    return new Refusal(Kind.NOT_FOUND, message);
  }

  public static Refusal unavailable(String message) {
    return new Refusal(Kind.UNAVAILABLE, message);
  }

  public static Refusal failed(String message) {
    return new Refusal(Kind.FAILED, message);
  }

  public Kind kind() {
    return kind;
  }

  @Override
  public String getMessage() {
    return requireNonNull(super.getMessage());
  }
}
