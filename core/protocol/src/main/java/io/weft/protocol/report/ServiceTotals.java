package io.weft.protocol.report;

import io.weft.protocol.traffic.Traffic;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What one service has done since this ResourceManager became active, for a scrape.
 *
 * @param wanted how many instances the service should have
 * @param max the most that autoscaling may choose, or null without {@code autoscale}
 * @param waiting the requests that proxies hold for it, or null if no proxy leads to it
 * @param crashes the instances that have ended without being told to
 * @param speaksHttp whether proxies count its requests, and not only its connections
 * @param unserved the traffic that has reached no instance, or null if no proxy leads to it
 */
public record ServiceTotals(
    String user,
    String app,
    String service,
    int wanted,
    @Nullable Integer max,
    @Nullable Integer waiting,
    long crashes,
    boolean speaksHttp,
    @Nullable Traffic unserved,
    List<Version> versions) {

  /**
   * One version of the service. What is not measured is null.
   *
   * @param used the sum of the last samples of its instances
   */
  public record Version(
      int number,
      int ready,
      @Nullable Load used,
      @Nullable Double inFlight,
      @Nullable Traffic proxy,
      @Nullable Traffic bus) {}
}
