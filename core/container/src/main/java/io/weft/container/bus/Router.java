package io.weft.container.bus;

import static java.util.Objects.requireNonNull;

import io.vertx.core.Completable;
import io.vertx.core.eventbus.impl.clustered.NodeSelector;
import io.vertx.core.spi.cluster.ClusteredNode;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Tells Vert.x where each message goes. Vert.x's own selector gives a send and a publish the same
 * targets, so it could not keep requests from an instance that starts or leaves.
 */
final class Router implements NodeSelector {
  /**
   * An address that nobody consumes costs at most one round trip to the ResourceManager in this
   * time.
   */
  private static final long MISS_MEMORY_NANOS = TimeUnit.SECONDS.toNanos(1);

  /**
   * With this many messages held, a further message is routed at once by the routes that are known.
   */
  private static final int MAX_HELD = 100_000;

  private static final int MAX_MISSES = 10_000;

  /** By address, the messages that wait for routes. They must keep their order. */
  private final Map<String, List<Consumer<RouteDirectory.Targets>>> held =
      new ConcurrentHashMap<>();

  private final Set<String> recentMisses = new HashSet<>();
  private final RouteDirectory directory;
  private final Consumer<Runnable> sync;
  private final BiConsumer<String, Runnable> resolve;
  private long missesSinceNanos = System.nanoTime();
  private int heldCount;

  /**
   * {@code sync} runs an action once all route updates so far have arrived, and {@code resolve}
   * once the routes to an address have. Neither runs the action inside its call.
   */
  Router(RouteDirectory directory, Consumer<Runnable> sync, BiConsumer<String, Runnable> resolve) {
    this.directory = directory;
    this.sync = sync;
    this.resolve = resolve;
  }

  @Override
  public void init(ClusteredNode node) {
    // The directory is fed by the link.
  }

  @Override
  public void eventBusStarted() {
    // The directory is fed by the link.
  }

  @Override
  public void selectForSend(String address, Completable<String> target) {
    RouteDirectory.Targets known = known(address);
    if (known != null) {
      target.succeed(known.next());
    } else if (address.startsWith(BusAddresses.DIRECT)) {
      target.succeed(address.substring(BusAddresses.DIRECT.length()));
    } else {
      find(address, found -> target.succeed(found.next()));
    }
  }

  @Override
  public void selectForPublish(String address, Completable<Iterable<String>> targets) {
    RouteDirectory.Targets known = known(address);
    if (known != null) {
      targets.succeed(known.listeners());
    } else {
      find(address, found -> targets.succeed(found.listeners()));
    }
  }

  private RouteDirectory.@Nullable Targets known(String address) {
    return held.containsKey(address) ? null : directory.cached(address);
  }

  /**
   * Looks an address up. An address that is used for the first time may have to be resolved first.
   * If a resolved address has no consumer, the routes are synced first: the route of a consumer
   * that has just been registered elsewhere may still be on its way here.
   */
  private void find(String address, Consumer<RouteDirectory.Targets> send) {
    boolean resolved = directory.isResolved(address);
    RouteDirectory.Targets targets = directory.lookUp(address);
    if (!hold(address, resolved, targets.listeners().isEmpty(), send)) {
      send.accept(targets);
    }
  }

  private synchronized boolean hold(
      String address, boolean resolved, boolean unknown, Consumer<RouteDirectory.Targets> send) {
    if (heldCount >= MAX_HELD) {
      return false;
    }
    if (!held.containsKey(address)) {
      if (!resolved) {
        resolve.accept(address, () -> release(address));
      } else if (unknown && isNewMiss(address)) {
        sync.accept(() -> release(address));
      } else {
        return false;
      }
    }
    held.computeIfAbsent(address, first -> new ArrayList<>()).add(send);
    heldCount++;
    return true;
  }

  private boolean isNewMiss(String address) {
    if (System.nanoTime() - missesSinceNanos > MISS_MEMORY_NANOS) {
      missesSinceNanos = System.nanoTime();
      recentMisses.clear();
    }
    return recentMisses.size() < MAX_MISSES && recentMisses.add(address);
  }

  /** Sends the held messages outside the lock, since sending runs the user's code. */
  private void release(String address) {
    for (List<Consumer<RouteDirectory.Targets>> sends = take(address);
        !sends.isEmpty();
        sends = take(address)) {
      RouteDirectory.Targets targets = directory.lookUp(address);
      sends.forEach(send -> send.accept(targets));
    }
  }

  private synchronized List<Consumer<RouteDirectory.Targets>> take(String address) {
    List<Consumer<RouteDirectory.Targets>> queue = requireNonNull(held.get(address));
    if (queue.isEmpty()) {
      held.remove(address);
    } else {
      held.put(address, new ArrayList<>());
    }
    heldCount -= queue.size();
    return queue;
  }
}
