package io.weft.protocol.traffic;

/**
 * What some instances have handled over some time.
 *
 * @param requests the requests that have ended, and the messages on the bus that need no answer
 * @param errors those among them that failed on the service's side
 * @param connections the TCP connections and WebSockets that were opened
 * @param openMillis for how long each request and connection was open, added up. Divided by the
 *     time that has passed, this gives the mean number in flight.
 * @param latencies how long the answers took
 */
public record Traffic(
    long requests, long errors, long connections, long openMillis, Latencies latencies) {
  public static final Traffic NONE = new Traffic(0, 0, 0, 0, Latencies.NONE);

  /** How often traffic is reported while there is some. */
  public static final long REPORT_MILLIS = 1000;

  public Traffic plus(Traffic other) {
    return new Traffic(
        requests + other.requests,
        errors + other.errors,
        connections + other.connections,
        openMillis + other.openMillis,
        latencies.plus(other.latencies));
  }

  public Traffic minus(Traffic earlier) {
    return new Traffic(
        requests - earlier.requests,
        errors - earlier.errors,
        connections - earlier.connections,
        openMillis - earlier.openMillis,
        latencies.minus(earlier.latencies));
  }
}
