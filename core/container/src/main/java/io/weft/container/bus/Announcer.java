package io.weft.container.bus;

import static java.util.Objects.requireNonNullElse;

import io.vertx.core.Future;
import io.vertx.core.Promise;
import io.weft.api.ContainerId;
import io.weft.container.data.DataClient;
import io.weft.container.link.NodeLink;
import io.weft.container.link.ToNode;
import io.weft.protocol.bus.Interest;
import io.weft.protocol.bus.Routes;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Announces this container's consumers, and the addresses that it sends to. The changes of one turn
 * of the event loop travel together. Use this class only on the link's context.
 */
final class Announcer {
  private final Map<String, Integer> consumers = new HashMap<>();
  private final Set<String> changed = new HashSet<>();
  private final List<String> newlyWatched = new ArrayList<>();
  private final NodeLink link;
  private final DataClient data;
  private final ContainerId self;
  private final String endpoint;
  private Routes.Phase phase = Routes.Phase.STARTING;
  private @Nullable Promise<Void> nextBatch;

  Announcer(NodeLink link, DataClient data, ContainerId self, String endpoint) {
    this.link = link;
    this.data = data;
    this.self = self;
    this.endpoint = endpoint;
  }

  void announceAll(@Nullable Interest interest) {
    link.send(new ToNode.Announce(new Routes(self, endpoint, phase, true, consumers), interest));
  }

  /** Asks for the routes to an address. */
  void watch(String address) {
    newlyWatched.add(address);
    announceSoon();
  }

  /**
   * Changes the number of consumers at an address. The future completes once the change is on its
   * way to all who need it, or the cluster is found to be unreachable.
   */
  Future<Void> count(String address, int change) {
    if (change > 0
        && !consumers.containsKey(address)
        && (consumers.size() >= Routes.MAX_ADDRESSES
            || address.length() > Routes.MAX_ADDRESS_LENGTH)) {
      return Future.failedFuture(
          "an instance may consume at most %d addresses of %d characters each"
              .formatted(Routes.MAX_ADDRESSES, Routes.MAX_ADDRESS_LENGTH));
    }
    consumers.compute(
        address,
        (same, before) -> {
          int count = requireNonNullElse(before, 0) + change;
          return count > 0 ? count : null;
        });
    changed.add(address);
    return announceSoon();
  }

  Future<Void> enter(Routes.Phase next) {
    phase = next;
    return announceSoon();
  }

  private Future<Void> announceSoon() {
    if (nextBatch != null) {
      return nextBatch.future();
    }
    Promise<Void> batch = Promise.promise();
    nextBatch = batch;
    link.context()
        .runOnContext(
            later -> {
              Map<String, Integer> counts = new HashMap<>();
              changed.forEach(address -> counts.put(address, consumers.getOrDefault(address, 0)));
              changed.clear();
              Interest interest =
                  newlyWatched.isEmpty() ? null : new Interest(newlyWatched, List.of());
              newlyWatched.clear();
              nextBatch = null;
              link.send(
                  new ToNode.Announce(new Routes(self, endpoint, phase, false, counts), interest));
              data.sync(batch::complete);
            });
    return batch.future();
  }
}
