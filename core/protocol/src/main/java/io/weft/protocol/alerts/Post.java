package io.weft.protocol.alerts;

import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * One try to deliver an {@link Alert}.
 *
 * @param id the alert's id
 * @param user whose containers' rights the connection has, or null for the daemon's own
 */
public record Post(String id, String url, String body, @Nullable String user) {
  /** How long a try may take, from looking up the receiver's name to its answer. */
  public static final Duration TIMEOUT = Duration.ofSeconds(10);

  /** Leaves the URL out, since it is often a secret. */
  @Override
  public String toString() {
    return "the alert " + id;
  }
}
