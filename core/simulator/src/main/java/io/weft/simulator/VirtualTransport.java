package io.weft.simulator;

import io.vertx.core.AsyncResult;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import io.weft.api.Refusal;
import io.weft.protocol.ClusterKey;
import io.weft.protocol.Loop;
import io.weft.protocol.session.Frame;
import io.weft.protocol.transport.Transport;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Function;

/** The simulated control bus, for one incarnation of a daemon. */
record VirtualTransport(Host host, Loop loop) implements Transport {
  VirtualTransport(Host host) {
    this(host, host.loop());
  }

  @Override
  public ClusterKey key() {
    return World.KEY;
  }

  @Override
  public String endpoint() {
    return host.name;
  }

  @Override
  public Future<Frame> request(String address, Frame frame, long timeoutMillis) {
    Promise<Frame> reply = Promise.promise();
    Host peer = host.world.host(address.substring(address.indexOf('@') + 1));
    VirtualNetwork network = host.world.network();
    Consumer<AsyncResult<Frame>> answer =
        result ->
            network.send(
                peer,
                host,
                () ->
                    loop.execute(
                        () -> {
                          if (!reply.future().isComplete()) {
                            reply.handle(result);
                          }
                        }));
    loop.after(timeoutMillis, () -> reply.tryFail("no reply"));
    network.send(
        host,
        peer,
        () -> {
          Function<Frame, Future<Frame>> handler = peer.handlers().get(address);
          if (peer.incarnation().hasEnded() || handler == null) {
            answer.accept(Future.failedFuture("nothing listens there"));
          } else {
            peer.loop()
                .execute(
                    () ->
                        Future.succeededFuture(frame)
                            .compose(handler)
                            .onComplete(
                                result -> {
                                  host.time.check(
                                      result.succeeded() || result.cause() instanceof Refusal,
                                      () -> peer + " threw " + result.cause());
                                  answer.accept(result);
                                }));
          }
        });
    return reply.future();
  }

  @Override
  public Future<Void> serve(String address, Function<Frame, Future<Frame>> handler) {
    host.handlers().put(address, handler);
    return Future.succeededFuture();
  }

  @Override
  public List<String> managers() {
    return host.world.resourceManagers().stream()
        .map(manager -> Transport.RESOURCE_MANAGER + "@" + manager)
        .toList();
  }

  @Override
  public void refreshManagers() {
    // No simulated host moves.
  }

  /** No simulated host has a wrong address. */
  @Override
  public Future<Void> checkReachable() {
    return Future.succeededFuture();
  }
}
