package io.weft.container.bus;

import static java.util.Objects.requireNonNull;

import io.vertx.core.Context;
import io.weft.protocol.bus.RouteUpdate;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.Consumer;

/**
 * Gets the routes to an address that the container uses for the first time. The resolver's state
 * lives on the link's context.
 */
final class AddressResolver {
  /**
   * Outlasts a takeover or a NodeManager's restart, and ends before a request's default timeout of
   * 30 s.
   */
  static final long TIMEOUT_MILLIS = 20_000;

  private record Lookup(Runnable then, long timer) {}

  /** The {@link Router} has one lookup for each address, and limits their number. */
  private final Map<String, Lookup> waiting = new LinkedHashMap<>();

  private final Context context;
  private final RouteDirectory directory;
  private final Consumer<String> announce;
  private final long timeoutMillis;

  /** Whether a lookup has timed out since the last answer. Until the next answer, none waits. */
  private boolean timedOut;

  /** {@code announce} tells the ResourceManager of an address. */
  AddressResolver(
      Context context, RouteDirectory directory, Consumer<String> announce, long timeoutMillis) {
    this.context = context;
    this.directory = directory;
    this.announce = announce;
    this.timeoutMillis = timeoutMillis;
  }

  /**
   * Runs {@code then} once the address is resolved, or the cluster has been away for too long. Any
   * thread may call.
   */
  void resolve(String address, Runnable then) {
    context.runOnContext(
        now -> {
          if (directory.watch(address)) {
            announce.accept(address);
          }
          if (timedOut || directory.isResolved(address)) {
            then.run();
          } else {
            long timer = context.owner().setTimer(timeoutMillis, due -> giveUp(address));
            waiting.put(address, new Lookup(then, timer));
          }
        });
  }

  /** Call this once the directory has applied the update. */
  void onUpdate(RouteUpdate update) {
    if (update instanceof RouteUpdate.Resolved || update instanceof RouteUpdate.ResolvedAll) {
      timedOut = false;
      waiting.keySet().stream().filter(directory::isResolved).toList().forEach(this::finish);
    }
  }

  private void giveUp(String address) {
    timedOut = true;
    finish(address);
  }

  private void finish(String address) {
    Lookup lookup = requireNonNull(waiting.remove(address));
    context.owner().cancelTimer(lookup.timer());
    lookup.then().run();
  }
}
