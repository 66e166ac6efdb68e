package io.weft.engine.decision;

import io.weft.api.Sizes;
import java.time.Duration;

/**
 * How much each user may take, and how much of all users' logs is kept.
 *
 * @param pendingApps how many of one user's apps may wait to start
 * @param uploadBytesPerHour how much one user may upload in an hour
 * @param logAge how long collected logs are kept
 * @param logBytes the limit for all collected logs together
 */
public record Quotas(int pendingApps, long uploadBytesPerHour, Duration logAge, long logBytes) {
  public static final Quotas DEFAULT =
      new Quotas(5000, 20 * Sizes.GIB, Duration.ofDays(7), 10 * Sizes.GIB);
}
