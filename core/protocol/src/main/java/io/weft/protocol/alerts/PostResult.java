package io.weft.protocol.alerts;

import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * How a {@link Post} went.
 *
 * @param failure null if the receiver took the alert. Every user may read it, so it holds nothing
 *     of the URL or of the reply's text.
 * @param retryAfter the shortest pause before another try, or null if no try would fare better
 */
public record PostResult(@Nullable String failure, @Nullable Duration retryAfter) {
  public static final PostResult DELIVERED = new PostResult(null, null);

  public static PostResult temporary(String failure) {
    return new PostResult(failure, Duration.ZERO);
  }

  public static PostResult permanent(String failure) {
    return new PostResult(failure, null);
  }
}
