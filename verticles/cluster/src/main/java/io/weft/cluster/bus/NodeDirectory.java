package io.weft.cluster.bus;

import io.vertx.core.Future;
import io.vertx.core.Vertx;
import io.weft.api.Refusal;
import io.weft.protocol.session.Frame;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;

/**
 * A node's list of the ResourceManagers. The member ports in its settings supply the first list,
 * and each names all the others. So one address is enough, and a node follows a group that grows.
 */
final class NodeDirectory implements ManagerDirectory {
  /**
   * How often each ResourceManager is asked over the bus. Asking also keeps a connection open to
   * each standby, so that a takeover does not begin with a TLS handshake for every node.
   */
  private static final long POLL_MILLIS = 30_000;

  private static final long POLL_TIMEOUT_MILLIS = 5000;
  private static final Duration FORGET_AFTER = Duration.ofMillis(4 * POLL_MILLIS);

  private final Set<InetSocketAddress> asking = ConcurrentHashMap.newKeySet();
  private final NodeBus.Settings settings;
  private final Vertx vertx;
  private final String endpoint;

  /** By endpoint, when a ResourceManager last named it, in nanoseconds. */
  private final Map<String, Long> namedAt = new ConcurrentSkipListMap<>();

  NodeDirectory(NodeBus.Settings settings, Vertx vertx, String endpoint, Frame.Directory first) {
    this.settings = settings;
    this.vertx = vertx;
    this.endpoint = endpoint;
    record(first);
  }

  @Override
  public List<String> endpoints() {
    return List.copyOf(namedAt.keySet());
  }

  @Override
  public void refresh() {
    for (InetSocketAddress memberPort : settings.resourceManagers()) {
      if (asking.add(memberPort)) {
        ask(memberPort, null).onSuccess(this::record).onComplete(over -> asking.remove(memberPort));
      }
    }
  }

  @Override
  public Future<Void> checkReachable() {
    List<Future<Frame.Directory>> answers =
        settings.resourceManagers().stream().map(each -> ask(each, endpoint)).toList();
    return Future.join(answers)
        .transform(
            over ->
                answers.stream()
                    .filter(answer -> answer.succeeded() && answer.result().unreachable())
                    .findFirst()
                    .map(answer -> Future.<Void>failedFuture(unreachableFrom(answer.result())))
                    .orElseGet(Future::succeededFuture));
  }

  /** Asks every ResourceManager at intervals. Nodes that start together soon drift apart. */
  void keepPolling(ControlBus bus) {
    vertx.setTimer(
        ThreadLocalRandom.current().nextLong(POLL_MILLIS / 2, POLL_MILLIS * 3 / 2),
        due -> {
          for (String each : endpoints()) {
            bus.request(ADDRESS + "@" + each, new Frame.Lookup(null), POLL_TIMEOUT_MILLIS)
                .onSuccess(answer -> record((Frame.Directory) answer));
          }
          keepPolling(bus);
        });
  }

  /** An endpoint is forgotten only when an answer comes, so no outage empties the list. */
  private synchronized void record(Frame.Directory answer) {
    if (answer.cluster().equals(settings.cluster())) {
      long now = System.nanoTime();
      answer.endpoints().forEach(each -> namedAt.put(each, now));
      namedAt.values().removeIf(at -> now - at > FORGET_AFTER.toNanos());
    }
  }

  private Future<Frame.Directory> ask(InetSocketAddress memberPort, @Nullable String callBack) {
    return vertx.executeBlocking(
        () -> new LookupClient(settings.key()).ask(memberPort, new Frame.Lookup(callBack)), false);
  }

  private Refusal unreachableFrom(Frame.Directory manager) {
    return Refusal.failed(
        "the ResourceManager %s cannot reach node %s at %s; set its network.advertisedHost and network.advertisedBusPort to where it can be reached"
            .formatted(manager.id(), settings.id(), endpoint));
  }
}
