package io.weft.agent;

import io.vertx.core.Future;
import io.vertx.core.Promise;
import io.weft.api.ContainerId;
import io.weft.protocol.Loop;
import java.time.Duration;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicLong;

/**
 * Keeps at-most-one containers alive for as long as the ResourceManager acknowledges this node's
 * heartbeats.
 *
 * <p>The ResourceManager counts the node as lost no sooner than one node timeout after the node
 * sent its last acknowledged batch. A renewal comes within a sixth of the timeout after that batch
 * was sent, and lasts two thirds of the timeout. So the container is dead with a sixth to spare,
 * even if this NodeManager is dead too. With a timeout of 30 s, the container is dead after at most
 * 25 s.
 */
public final class Leases {
  private final Map<ContainerId, Runnable> renewals = new TreeMap<>();
  private final Loop loop;
  private Promise<Void> nextRenewal = Promise.promise();
  private volatile long nodeTimeoutMillis;
  private volatile long renewedAtMillis;

  /** Rises with each join before which the node may have been lost. */
  private final AtomicLong generation = new AtomicLong();

  /**
   * The lease of a container that has been ordered and has not started yet. Any thread may call.
   */
  public interface Lease {
    /** How long a renewal lasts. */
    Duration length();

    /**
     * How long the container may run without a further renewal. If the node may have been lost
     * since the order, the result is zero, because a replacement may run by now.
     */
    Duration remaining();
  }

  Leases(Loop loop) {
    this.loop = loop;
    this.renewedAtMillis = loop.uptimeMillis();
  }

  void setNodeTimeout(long millis) {
    nodeTimeoutMillis = millis;
  }

  /** Call this before the first order of each session. */
  void onJoined() {
    if (remainingMillis() <= 0) {
      generation.incrementAndGet();
    }
  }

  /** The ResourceManager has acknowledged a batch that was sent this long ago. */
  void onAcknowledged(Duration roundTrip) {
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

  /** Opens a container's lease. Call this as soon as the order to start the container has come. */
  public Lease open() {
    long orderedInTerm = generation.get();
    return new Lease() {
      @Override
      public Duration length() {
        return Leases.this.length();
      }

      @Override
      public Duration remaining() {
        long millis = remainingMillis();
        return Duration.ofMillis(orderedInTerm == generation.get() ? Math.max(0, millis) : 0);
      }
    };
  }

  /**
   * Completes at the next renewal. A container should start right after a renewal, since its first
   * lease counts from that moment.
   */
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

  private long remainingMillis() {
    return renewedAtMillis + length().toMillis() - loop.uptimeMillis();
  }
}
