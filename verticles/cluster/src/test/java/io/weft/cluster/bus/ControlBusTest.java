package io.weft.cluster.bus;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.vertx.core.Future;
import io.vertx.core.Promise;
import io.vertx.core.Vertx;
import io.vertx.core.buffer.Buffer;
import io.vertx.junit5.VertxExtension;
import io.vertx.junit5.VertxTestContext;
import io.weft.api.ContainerId;
import io.weft.api.Refusal;
import io.weft.protocol.ClusterKey;
import io.weft.protocol.Codec;
import io.weft.protocol.session.Frame;
import io.weft.protocol.session.NodeOrder;
import io.weft.protocol.session.Outbox;
import io.weft.protocol.transport.SessionSender;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

@ExtendWith(VertxExtension.class)
class ControlBusTest {
  private static final ClusterKey KEY = new ClusterKey(new byte[32]);

  private final List<Frame> served = new CopyOnWriteArrayList<>();
  private ControlBus bus;

  @BeforeEach
  void open(Vertx vertx) {
    bus = new ControlBus(vertx, KEY);
  }

  @Test
  void aFrameUnderAnotherKeyNeverReachesTheHandler(Vertx vertx) {
    serve(frame -> Future.succeededFuture(new Frame.Ack()));
    ControlBus stranger = new ControlBus(vertx, new ClusterKey("x".repeat(32).getBytes(UTF_8)));
    assertThatThrownBy(() -> stranger.request("peer", new Frame.Ack(), 30_000).await())
        .isInstanceOf(Refusal.class)
        .hasMessageContaining("the cluster keys differ");
    assertThatThrownBy(() -> vertx.eventBus().request("peer", "text").await())
        .hasMessageContaining("the cluster keys differ");
    assertThat(served).isEmpty();
  }

  @Test
  void aFrameOfAnotherVersionIsRefusedByItsNumber(Vertx vertx) {
    serve(frame -> Future.succeededFuture(new Frame.Ack()));
    Buffer content = Buffer.buffer(new byte[] {3}).appendBytes(Codec.encode(new Frame.Ack()));
    byte[] signed =
        content.appendBytes(KEY.sign(ClusterKey.Purpose.FRAME, content.getBytes())).getBytes();
    assertThatThrownBy(() -> vertx.eventBus().request("peer", signed).await())
        .hasMessageContaining("the wire versions differ (3 and 2)");
  }

  @Test
  void aSessionRepeatsABatchWhoseReplyIsLost() {
    serve(
        frame ->
            served.size() == 1
                ? Promise.<Frame>promise().future()
                : Future.succeededFuture(new Frame.Ack()));
    send(cause -> {}, order(1), order(2));
    Frame batch = new Frame.Orders(1, "s", 0, List.of(order(1), order(2)));
    await().untilAsserted(() -> assertThat(served).containsExactly(batch, batch));
  }

  @Test
  void aSlowAnswerToAnEarlierRepeatCounts() {
    Promise<Frame> slow = Promise.promise();
    serve(frame -> served.size() == 2 ? slow.future() : Promise.<Frame>promise().future());
    NodeOrder[] twoBatches =
        LongStream.range(0, 129).mapToObj(n -> order(n)).toArray(NodeOrder[]::new);
    send(cause -> {}, twoBatches);
    await().until(() -> served.size() >= 3);

    slow.complete(new Frame.Ack());

    await().until(() -> served.contains(new Frame.Orders(1, "s", 128, List.of(order(128)))));
  }

  @Test
  void aRefusalBreaksTheSessionAtOnce(VertxTestContext test) {
    serve(frame -> Future.failedFuture(Refusal.unavailable("no such session")));
    send(
        cause ->
            test.verify(
                () -> {
                  assertThat(cause).hasMessage("no such session");
                  assertThat(served).hasSize(1);
                  test.completeNow();
                }),
        order(1));
  }

  private void serve(Function<Frame, Future<Frame>> handler) {
    bus.serve(
            "peer",
            frame -> {
              served.add(frame);
              return handler.apply(frame);
            })
        .await();
  }

  private void send(Consumer<Throwable> onBroken, NodeOrder... orders) {
    bus.vertx()
        .runOnContext(
            now -> {
              SessionSender<NodeOrder> sender =
                  new SessionSender<>(
                      new ContextLoop(Vertx.currentContext()),
                      bus,
                      "peer",
                      new Outbox<>(SessionSender.CAPACITY, Long.MAX_VALUE, order -> 0),
                      batch -> new Frame.Orders(1, "s", batch.first(), batch.messages()),
                      onBroken);
              sender.start();
              Stream.of(orders).forEach(sender::send);
            });
  }

  private static NodeOrder order(long number) {
    return new NodeOrder.Forget(new ContainerId(1, number));
  }
}
