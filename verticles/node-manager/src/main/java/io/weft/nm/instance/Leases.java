package io.weft.nm.instance;

import io.vertx.core.Future;
import io.vertx.core.Promise;
import io.weft.api.ContainerId;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.TimeUnit;

/**
 * Keeps at-most-one containers alive while the ResourceManager hears this node.
 *
 * <p>The node is lost no sooner than one timeout after it sent the last batch that was heard. A
 * renewal follows that sending within a sixth of the timeout, and lasts two thirds of it. So the
 * container is dead with a sixth to spare, even if this NodeManager is dead too.
 */
public final class Leases {
  private final Map<ContainerId, ProcessHandle> watchdogs = new HashMap<>();
  private Promise<Void> nextRenewal = Promise.promise();
  private volatile long nodeTimeoutMillis;
  private long renewedAtNanos = System.nanoTime();

  public void adoptTimeout(long millis) {
    nodeTimeoutMillis = millis;
  }

  /** The ResourceManager has acknowledged a batch that was sent this long ago. */
  public void heard(Duration roundTrip) {
    long sinceRenewalMillis = TimeUnit.NANOSECONDS.toMillis(System.nanoTime() - renewedAtNanos);
    if (roundTrip.toMillis() <= nodeTimeoutMillis / 6
        && sinceRenewalMillis >= Math.min(200, nodeTimeoutMillis / 20)) {
      renewedAtNanos = System.nanoTime();
      watchdogs.values().forEach(ProcessHandle::destroy); // A watchdog takes SIGTERM as a renewal.
      Promise<Void> renewed = nextRenewal;
      nextRenewal = Promise.promise();
      renewed.complete();
    }
  }

  /** A container must start right after one, as its first lease counts from its start. */
  Future<Void> nextRenewal() {
    return nextRenewal.future();
  }

  Duration length() {
    return Duration.ofMillis(nodeTimeoutMillis * 2 / 3);
  }

  void keep(ContainerId id, ProcessHandle watchdog) {
    watchdogs.put(id, watchdog);
  }

  void drop(ContainerId id) {
    watchdogs.remove(id);
  }
}
