package io.weft.rm.service;

import io.vertx.core.Future;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpClientResponse;
import io.vertx.core.http.HttpMethod;
import io.weft.api.Container;
import io.weft.api.ContainerId;
import io.weft.api.Refusal;
import io.weft.engine.query.ContainerLocation;
import io.weft.engine.state.ClusterState;
import io.weft.protocol.Codec;
import io.weft.protocol.bus.InstanceReply;
import io.weft.protocol.bus.InstanceRequest;
import io.weft.rm.state.ReplicatedState;
import java.util.function.BooleanSupplier;
import java.util.function.Function;

/** Lets users talk on an app's bus through one of its verticles, and look into the app's JVMs. */
public final class InstanceService {
  private final ReplicatedState state;
  private final NodeClient nodes;

  InstanceService(ReplicatedState state, NodeClient nodes) {
    this.state = state;
    this.nodes = nodes;
  }

  /**
   * Sends or publishes a message on the app's bus. A message whose reply is lost may have been
   * delivered, so it is not sent again.
   */
  public Future<InstanceReply> send(
      AppRequest app, InstanceRequest message, BooleanSupplier stillWanted) {
    return onBus(
        app,
        stillWanted,
        verticle -> request(verticle, message, Refusal.Kind.FAILED, InstanceService::singleReply));
  }

  /** Hands {@code relay} the node's stream of an address's messages, a line of JSON for each. */
  public Future<Void> listen(
      AppRequest app,
      String address,
      BooleanSupplier mayTryAnother,
      Function<HttpClientResponse, Future<Void>> relay) {
    InstanceRequest listen = new InstanceRequest.Listen(address);
    return onBus(
        app, mayTryAnother, verticle -> request(verticle, listen, Refusal.Kind.UNAVAILABLE, relay));
  }

  public Future<InstanceReply> threadDump(AppRequest app, ContainerId id) {
    return state
        .read(reports -> locate(reports.state(), app.authorizeContainer(reports.state(), id)))
        .compose(
            location ->
                request(
                    location,
                    new InstanceRequest.Threads(),
                    Refusal.Kind.UNAVAILABLE,
                    InstanceService::singleReply));
  }

  static ContainerLocation locate(ClusterState state, Container container) {
    return ContainerLocation.of(container, state)
        .orElseThrow(
            () ->
                Refusal.notFound(
                    container.id() + " is on " + container.node() + ", which is lost"));
  }

  /** Tries one verticle after another, for as long as they are unavailable. */
  private <T> Future<T> onBus(
      AppRequest app,
      BooleanSupplier mayTryAnother,
      Function<ContainerLocation, Future<T>> attempt) {
    return state
        .read(reports -> reports.busEntryPoints(app.authorize(reports.state())))
        .compose(
            verticles -> {
              Future<T> result =
                  Future.failedFuture(
                      Refusal.unavailable("no node with one of the app's verticles is healthy"));
              for (ContainerLocation verticle : verticles) {
                result =
                    result.recover(
                        cause ->
                            cause instanceof Refusal refusal
                                    && refusal.kind() == Refusal.Kind.UNAVAILABLE
                                    && mayTryAnother.getAsBoolean()
                                ? attempt.apply(verticle)
                                : Future.failedFuture(cause));
              }
              return result;
            });
  }

  private <T> Future<T> request(
      ContainerLocation location,
      InstanceRequest body,
      Refusal.Kind ifLost,
      Function<HttpClientResponse, Future<T>> read) {
    Function<HttpClientResponse, Future<T>> readIfServed =
        reply ->
            reply.statusCode() == 503
                ? Future.failedFuture(
                    Refusal.unavailable(
                        "the node of "
                            + location.container()
                            + " is starting or stopping; try again"))
                : read.apply(reply);
    return nodes
        .open(HttpMethod.POST, location, "/inquiry")
        .compose(request -> request.send(Buffer.buffer(Codec.encode(body))).compose(readIfServed))
        .recover(cause -> Future.failedFuture(NodeClient.explain(ifLost, location, cause)));
  }

  private static Future<InstanceReply> singleReply(HttpClientResponse reply) {
    return reply
        .body()
        .map(
            line ->
                InstanceReply.of(Codec.decode(line.getBytes(), InstanceReply.class).textOrThrow()));
  }
}
