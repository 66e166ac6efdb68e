package io.weft.protocol.traffic;

import io.weft.api.AppId;
import java.util.List;

/**
 * What a proxy has carried in one period. A proxy reports every {@link Traffic#REPORT_MILLIS} while
 * anything is open or has passed, and otherwise every {@link #QUIET_MILLIS}, so that no traffic can
 * be told from no figures.
 *
 * <p>It also reports at once when a version that was absent from the last period gets a request,
 * and when it begins to hold requests for a service. Such a report names only those, and says only
 * what is open. Their counts follow at the period's end.
 *
 * <p>A session begins with a report of the last period. What an outage has kept back from earlier
 * periods goes just before it. So a version's latest report always gives its present load.
 *
 * @param periodMillis the time that the report covers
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
