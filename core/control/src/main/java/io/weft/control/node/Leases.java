package io.weft.control.node;

import io.vertx.core.Future;
import io.vertx.core.Promise;
import io.weft.api.ContainerId;
import io.weft.protocol.Loop;
import java.time.Duration;
import java.util.Map;
import java.util.TreeMap;

/**
 * Keeps at-most-one containers alive while the ResourceManager hears this node.
 *
 * <p>The node is lost no sooner than one timeout after it sent the last batch that was heard. A
 * renewal follows that sending within a sixth of the timeout, and lasts two thirds of it. So the
 * container is dead with a sixth to spare, even if this NodeManager is dead too.
 */
public final class Leases {
  private final Map<ContainerId, Runnable> renewals = new TreeMap<>();
  private final Loop loop;
  private Promise<Void> nextRenewal = Promise.promise();
  private volatile long nodeTimeoutMillis;
  private long renewedAtMillis;

  Leases(Loop loop) {
    this.loop = loop;
    this.renewedAtMillis = loop.uptimeMillis();
  }

  void adoptTimeout(long millis) {
    nodeTimeoutMillis = millis;
  }

  /** The ResourceManager has acknowledged a batch that was sent this long ago. */
  void heard(Duration roundTrip) {
    long sinceRenewalMillis = loop.uptimeMillis() - renewedAtMillis;
    if (roundTrip.toMillis() <= nodeTimeoutMillis / 6
        && sinceRenewalMillis >= Math.min(200, nodeTimeoutMillis / 20)) {
      renewedAtMillis = loop.uptimeMillis();
      renewals.values().forEach(Runnable::run);
      Promise<Void> renewed = nextRenewal;
      nextRenewal = Promise.promise();
      renewed.complete();
    }
  }

  /** A container must start right after one, as its first lease counts from its start. */
  public Future<Void> nextRenewal() {
    return nextRenewal.future();
  }

  public Duration length() {
    return Duration.ofMillis(nodeTimeoutMillis * 2 / 3);
  }

  public void keep(ContainerId id, Runnable renewal) {
    renewals.put(id, renewal);
  }

  public void drop(ContainerId id) {
    renewals.remove(id);
  }
}
