package io.weft.protocol.report;

import com.fasterxml.jackson.annotation.JsonInclude;
import io.weft.protocol.traffic.Latencies;
import io.weft.protocol.traffic.Traffic;
import org.jspecify.annotations.Nullable;

/**
 * How one version of a service has done of late. A figure that is not known is null.
 *
 * @param version null for the requests that have reached no instance
 * @param http the requests that proxies have passed on
 * @param connectionsPerSecond the TCP connections and WebSockets that proxies have opened
 * @param bus the messages that its verticles have received
 * @param inFlight the mean number of requests and connections that were open in the last second
 * @param used the sum of the last samples of its instances
 */
@JsonInclude(JsonInclude.Include.NON_NULL)
public record ServiceFigures(
    String service,
    @Nullable Integer version,
    int ready,
    @Nullable Rates http,
    @Nullable Double connectionsPerSecond,
    @Nullable Rates bus,
    @Nullable Double inFlight,
    @Nullable Load used) {

  /**
   * The requests or messages of the last {@code windowMillis}.
   *
   * @param errorShare from 0 to 1, or null if there was nothing to fail
   * @param p50Millis an estimate of the median time of an answer, or null if there was none
   */
  @JsonInclude(JsonInclude.Include.NON_NULL)
  public record Rates(
      long windowMillis,
      long count,
      long errors,
      double perSecond,
      @Nullable Double errorShare,
      @Nullable Double p50Millis,
      @Nullable Double p99Millis) {
    public static Rates of(Traffic traffic, long windowMillis) {
      // A request on the bus may have arrived before the window, and have failed within it.
      long tried = Math.max(traffic.requests(), traffic.errors());
      return new Rates(
          windowMillis,
          traffic.requests(),
          traffic.errors(),
          1000.0 * traffic.requests() / windowMillis,
          tried == 0 ? null : (double) traffic.errors() / tried,
          millis(traffic.latencies(), 0.5),
          millis(traffic.latencies(), 0.99));
    }

    private static @Nullable Double millis(Latencies latencies, double quantile) {
      return latencies.count() == 0 ? null : latencies.quantileMicros(quantile) / 1000.0;
    }
  }
}
