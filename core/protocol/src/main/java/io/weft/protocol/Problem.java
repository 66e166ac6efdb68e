package io.weft.protocol;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.annotation.JsonInclude;
import io.weft.api.Refusal;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** A {@link Refusal} on the wire, and the body of every HTTP error. */
public record Problem(
    Refusal.Kind kind,
    String message,
    @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable Long retryAfterMillis) {
  public Problem {
    requireNonNull(kind);
    requireNonNull(message);
  }

  public static Problem of(Refusal refusal) {
    return new Problem(
        refusal.kind(),
        refusal.getMessage(),
        refusal.retryAfter().map(Duration::toMillis).orElse(null));
  }

  public Refusal toRefusal() {
    return new Refusal(
        kind, message, retryAfterMillis == null ? null : Duration.ofMillis(retryAfterMillis));
  }
}
