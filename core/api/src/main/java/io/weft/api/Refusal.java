package io.weft.api;

import static java.util.Objects.requireNonNull;

import java.time.Duration;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Reports that a request was refused. The message names the cause, and the remedy if there is one.
 */
public final class Refusal extends RuntimeException {
  private static final long serialVersionUID = 1;

  /** The kind of cause. Only {@link #UNAVAILABLE} and {@link #THROTTLED} are worth a retry. */
  public enum Kind {
    INVALID,
    TOO_LARGE,
    UNAUTHENTICATED,
    FORBIDDEN,
    NOT_FOUND,
    CONFLICT,
    UNAVAILABLE,
    /** The user is over a limit at the moment. */
    THROTTLED,
    FAILED
  }

  private final Kind kind;
  private final @Nullable Duration retryAfter;

  public Refusal(Kind kind, String message) {
    this(kind, message, null);
  }

  public Refusal(Kind kind, String message, @Nullable Duration retryAfter) {
    super(message, null, false, false);
    this.kind = kind;
    this.retryAfter = retryAfter;
  }

  public static Refusal throttled(String limit, Duration retryAfter) {
    return new Refusal(
        Kind.THROTTLED, limit + "; try again in " + Durations.format(retryAfter), retryAfter);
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

  /** How long to wait before another try, if that is known. */
  public Optional<Duration> retryAfter() {
    return Optional.ofNullable(retryAfter);
  }

  public Kind kind() {
    return kind;
  }

  @Override
  public String getMessage() {
    return requireNonNull(super.getMessage());
  }
}
