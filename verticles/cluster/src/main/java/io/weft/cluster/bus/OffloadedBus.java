package io.weft.cluster.bus;

import io.vertx.core.Deployable;
import io.vertx.core.DeploymentOptions;
import io.vertx.core.Future;
import io.weft.protocol.ClusterKey;
import io.weft.protocol.session.Frame;
import io.weft.protocol.transport.Transport;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Function;
import java.util.function.Supplier;

/**
 * The control bus for a thread that has better things to do. Frames are built, signed, checked and
 * decoded on event loops of their own. A handler that is served runs on those loops too, several at
 * a time. A request's future still completes on the caller's context.
 */
public final class OffloadedBus implements Transport {
  private final ControlBus bus;
  private final List<ContextLoop> loops;

  private OffloadedBus(ControlBus bus, List<ContextLoop> loops) {
    this.bus = bus;
    this.loops = loops;
  }

  /** Takes an event loop for every four cpus, for as long as the calling verticle is deployed. */
  public static Future<OffloadedBus> deploy(ControlBus bus) {
    List<ContextLoop> loops = new CopyOnWriteArrayList<>();
    Supplier<Deployable> loop =
        () -> context -> Future.succeededFuture(loops.add(new ContextLoop(context)));
    int count = Math.max(1, Runtime.getRuntime().availableProcessors() / 4);
    return bus.vertx()
        .deployVerticle(loop, new DeploymentOptions().setInstances(count))
        .map(deployed -> new OffloadedBus(bus, List.copyOf(loops)));
  }

  @Override
  public Future<Frame> request(String address, Frame frame, long timeoutMillis) {
    return request(address, () -> frame, timeoutMillis);
  }

  @Override
  public Future<Frame> request(String address, Supplier<Frame> frame, long timeoutMillis) {
    return loops
        .get(Math.floorMod(address.hashCode(), loops.size()))
        .call(() -> bus.request(address, frame.get(), timeoutMillis));
  }

  @Override
  public Future<Void> serve(String address, Function<Frame, Future<Frame>> handler) {
    return Future.all(loops.stream().map(loop -> serveOn(loop, address, handler)).toList())
        .mapEmpty();
  }

  @Override
  public ClusterKey key() {
    return bus.key();
  }

  @Override
  public String endpoint() {
    return bus.endpoint();
  }

  @Override
  public List<String> managers() {
    return bus.managers();
  }

  @Override
  public void refreshManagers() {
    bus.refreshManagers();
  }

  @Override
  public Future<Void> checkReachable() {
    return bus.checkReachable();
  }

  /** The handler's answer may come on any thread, and is brought back to the loop to be encoded. */
  private Future<Void> serveOn(
      ContextLoop loop, String address, Function<Frame, Future<Frame>> handler) {
    return loop.call(
        () ->
            bus.serve(
                address,
                frame ->
                    Future.fromCompletionStage(
                        handler.apply(frame).toCompletionStage(), loop.context())));
  }
}
