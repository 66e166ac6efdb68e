package io.weft.container.bus;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.vertx.core.Future;
import io.vertx.core.Vertx;
import io.vertx.core.eventbus.DeliveryOptions;
import io.vertx.core.eventbus.EventBus;
import io.vertx.core.eventbus.Message;
import io.vertx.core.tracing.TracingPolicy;
import io.weft.protocol.bus.Routes;
import io.weft.protocol.traffic.Traffic;
import java.util.List;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** The tracer, the meter and the reporter on a real event bus. */
class BusReporterTest {
  private final AtomicReference<Traffic> total = new AtomicReference<>(Traffic.NONE);
  private final BusMeter meter = new BusMeter(30_000, System.nanoTime());
  private final BusReporter reporter =
      new BusReporter(meter, report -> total.accumulateAndGet(report.traffic(), Traffic::plus));
  private Vertx vertx;
  private EventBus bus;
  private OpenRequests open;

  @BeforeEach
  void start() {
    vertx = Vertx.builder().withTracer(unused -> new RequestTracer(() -> open, meter)).build();
    open = new OpenRequests(vertx, 30_000);
    bus = vertx.eventBus();
    reporter.start(vertx);
  }

  @AfterEach
  void close() {
    vertx.close().await();
  }

  @Test
  void requestsFromManyThreadsAreCountedWhateverTheirTracingPolicy() {
    bus.<Integer>consumer(
        "work",
        request -> {
          if (request.body() % 5 == 0) {
            request.fail(500, "no");
          } else {
            request.reply("yes");
          }
        });

    List<Future<Message<Object>>> replies =
        IntStream.range(0, 900)
            .parallel()
            .mapToObj(
                number ->
                    bus.request(
                        "work",
                        number,
                        new DeliveryOptions().setTracingPolicy(TracingPolicy.values()[number % 3])))
            .toList();
    Future.join(replies).otherwiseEmpty().await();

    assertTotals(900, 180);
    assertThat(total.get().latencies().counts().stream().mapToLong(count -> count).sum())
        .isEqualTo(900);
  }

  @Test
  void aMessageCountsForEachConsumerAndFailsIfItsHandlerThrows() {
    bus.consumer("news", message -> {});
    bus.consumer(
        "news",
        message -> {
          throw new IllegalStateException("broken");
        });

    bus.publish("news", "");

    assertTotals(2, 1);
    assertThat(total.get().openMillis()).isZero();
  }

  @Test
  void repliesAndWeftsOwnMessagesAreNotCounted() {
    bus.consumer("talk", first -> first.replyAndRequest("").onSuccess(third -> third.reply("")));
    bus.consumer(BusAddresses.DIRECT + "a", ping -> ping.reply(""));
    bus.consumer(Routes.TAP + "talk", copy -> copy.reply(""));

    bus.request(BusAddresses.DIRECT + "a", "").await();
    bus.request(Routes.TAP + "talk", "").await();
    bus.request("talk", "").compose(second -> second.replyAndRequest("")).await();

    assertTotals(1, 0);
  }

  private void assertTotals(long messages, long errors) {
    await()
        .untilAsserted(
            () -> {
              reporter.report();
              assertThat(total.get().requests()).as("messages").isEqualTo(messages);
              assertThat(total.get().errors()).as("errors").isEqualTo(errors);
            });
  }
}
