package io.weft.protocol.report;

import io.weft.api.ContainerId;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One port of a service, and the ways to it.
 *
 * @param port the port's name
 * @param url the first of {@code urls}, or null if there is none
 * @param urls the exposed addresses, and then the stable address if some app uses the service
 * @param instances those that have started and not ended, by index
 */
public record EndpointReport(
    String service,
    String port,
    @Nullable String url,
    List<String> urls,
    List<Instance> instances) {
  /** Where one instance listens. It should get requests only while it is {@code ready}. */
  public record Instance(ContainerId id, String host, int port, boolean ready) {}
}
