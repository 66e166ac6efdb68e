package io.weft.protocol.traffic;

import io.weft.api.AppId;
import java.util.List;

/**
 * What a proxy has carried since its last report. A proxy reports every {@link
 * Traffic#REPORT_MILLIS} while anything is open or has passed, and otherwise every {@link
 * #QUIET_MILLIS}, so that no traffic can be told from no figures. It reports at once as a session
 * begins, and when a service that was absent from its last report gets a request.
 *
 * @param periodMillis the time since the last report
 * @param services only those that have had traffic in the period
 */
public record ProxyTraffic(long periodMillis, List<OfVersion> services) {
  public static final long QUIET_MILLIS = 5000;

  /** The version of requests that have reached no instance: they wait for one, or were refused. */
  public static final int NO_VERSION = 0;

  /**
   * The traffic of one version of a service.
   *
   * @param open the requests and connections that are open at the end of the period
   */
  public record OfVersion(AppId app, String service, int version, Traffic traffic, int open) {}
}
