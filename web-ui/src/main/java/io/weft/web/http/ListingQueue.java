package io.weft.web.http;

import io.vertx.core.Future;
import io.vertx.core.Vertx;
import io.vertx.core.buffer.Buffer;
import io.weft.protocol.Codec;
import io.weft.rm.service.ClusterView;
import io.weft.rm.service.ResourceManagerService;
import java.util.function.Function;
import java.util.function.Supplier;

/**
 * Answers the requests whose cost grows with the cluster or with an app. Each user's requests take
 * turns in a {@link FairQueue}, and only the reading itself is on the engine's thread.
 */
public final class ListingQueue {
  private final ResourceManagerService service;
  private final FairQueue queue;

  public ListingQueue(Vertx vertx, ResourceManagerService service) {
    this.service = service;
    this.queue = new FairQueue(vertx);
  }

  public Future<?> json(Exchange exchange, Function<ClusterView, ?> question) {
    return json(exchange, question, answer -> answer);
  }

  /** {@code finish} runs on a worker. */
  public <R> Future<?> json(
      Exchange exchange, Function<ClusterView, R> question, Function<R, ?> finish) {
    return ask(exchange, question, answer -> Buffer.buffer(Codec.encode(finish.apply(answer))))
        .compose(body -> exchange.reply("application/json", body));
  }

  public <R, T> Future<T> ask(
      Exchange exchange, Function<ClusterView, R> question, Function<R, T> finish) {
    return queue.run(
        exchange.user(),
        exchange::whenAbandoned,
        meter ->
            service
                .read(exchange.caller(), cluster -> meter.time(() -> question.apply(cluster)))
                .compose(
                    answer -> exchange.vertx().executeBlocking(() -> finish.apply(answer), false)));
  }

  /** Queues a listing that calls the service itself. */
  public <T> Future<T> inTurn(Exchange exchange, Supplier<Future<T>> work) {
    return queue.run(exchange.user(), exchange::whenAbandoned, meter -> work.get());
  }
}
