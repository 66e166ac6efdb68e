package io.weft.protocol.proxy;

import io.weft.api.AppId;
import io.weft.api.Expose;
import io.weft.api.ServiceSpec;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One way through the proxy, from a port to the instances of a service.
 *
 * @param expose where the proxy listens, and for which requests
 * @param loopback whether this is a stable address, for which the proxy listens on loopback only
 * @param name the app and the service, as in {@code shop/web}, for messages
 * @param targets where requests go. There are two while an update moves the route to another
 *     service or port, and none while the app of a stable address is gone.
 * @param pem the key and its certificates, if the route has TLS and its secret exists
 */
public record Route(
    Expose expose, boolean loopback, String name, List<Target> targets, @Nullable String pem) {
  /** The host of every stable address. */
  public static final String LOOPBACK = "127.0.0.1";

  /**
   * The instances of a service, and the name of one of their ports.
   *
   * @param wakeMillis for a service that scales to zero, how long a request waits for an instance;
   *     0 for any other service
   */
  public record Target(AppId app, String service, String port, long wakeMillis) {
    public static Target of(AppId app, ServiceSpec service, String port) {
      return new Target(app, service.name(), port, wakeMillisOf(service));
    }

    public static long wakeMillisOf(ServiceSpec service) {
      return service.scalesToZero() ? service.serving().startTimeout().toMillis() : 0;
    }
  }

  /**
   * A stable address balances each request for a port named {@code http}, and each connection for
   * any other.
   */
  public static Expose stable(int port, String to) {
    return to.equals(Expose.DEFAULT_PORT_NAME) ? Expose.http(port, to) : Expose.tcp(port, to);
  }

  /** No two routes have the same key. */
  public String key() {
    return expose.address();
  }

  /** Leaves out the private key. */
  @Override
  public String toString() {
    return key() + " to " + name;
  }
}
