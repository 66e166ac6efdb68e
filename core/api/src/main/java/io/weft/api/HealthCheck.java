package io.weft.api;

import java.time.Duration;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * How a node checks that a service's instance works. The instance is ready once the check has
 * passed. If the check later fails {@code failures} times in a row, the instance is restarted.
 *
 * @param port the name of one of the instance's ports
 * @param http the path at which a GET must be answered with 2xx or 3xx, or null if it is enough
 *     that the port accepts a connection
 * @param every the pause between two checks of a ready instance
 * @param timeout how long one check may take
 * @param failures how many checks in a row must fail before a restart
 */
public record HealthCheck(
    String port, @Nullable String http, Duration every, Duration timeout, int failures) {
  public static final Duration DEFAULT_EVERY = Duration.ofSeconds(2);
  public static final Duration DEFAULT_TIMEOUT = Duration.ofSeconds(5);
  public static final int DEFAULT_FAILURES = 3;
  public static final int MAX_FAILURES = 1000;

  public HealthCheck {
    port = port.toLowerCase(Locale.ROOT);
    Checks.require(
        http == null || http.matches("/\\p{Graph}{0,1000}"),
        "an HTTP check takes a path such as /health, not '" + http + "'");
    Checks.require(every.toMillis() >= 100, "a check runs at most every 100ms");
    Checks.require(timeout.toMillis() > 0, "a check's timeout must be longer than 0s");
    Checks.range("failures", failures, 1, MAX_FAILURES);
  }
}
