package io.weft.container.bus;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.vertx.core.Context;
import io.vertx.core.Promise;
import io.vertx.core.Vertx;
import io.weft.api.ContainerId;
import io.weft.protocol.bus.RouteUpdate;
import io.weft.protocol.bus.Routes;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/**
 * The router with its resolver, on a bus that is too large for the container to have all routes.
 */
class RouterTest {
  private static final String CONSUMER = "c-1-1@h:1";

  private final Vertx vertx = Vertx.vertx();
  private final Context context = vertx.getOrCreateContext();
  private final RouteDirectory directory = new RouteDirectory(new ContainerId(1, 0), "h:0");
  private final List<String> announced = new CopyOnWriteArrayList<>();
  private final List<String> sent = new CopyOnWriteArrayList<>();
  private AddressResolver resolver;
  private Router router;

  @AfterEach
  void close() {
    vertx.close().await();
  }

  @Test
  void theFirstMessagesWaitInOrderUntilTheirAddressIsResolved() {
    start(AddressResolver.TIMEOUT_MILLIS);
    send("work", 1);
    receive(consumerOf("work"));
    send("work", 2);
    receive(new RouteUpdate.Resolved(List.of("other")));
    assertThat(sent).as("further consumers may be on their way").isEmpty();

    receive(new RouteUpdate.Resolved(List.of("work")));
    send("work", 3);

    assertThat(sent).containsExactly("1 to " + CONSUMER, "2 to " + CONSUMER, "3 to " + CONSUMER);
    assertThat(announced).containsExactly("work");
  }

  @Test
  void inALongOutageMessagesGoToTheKnownConsumersAndTheAddressIsStillAskedFor() {
    start(1);
    directory.countOwn("own", 1);
    send("work", 1);
    await().until(() -> sent.size() == 1);

    send("own", 2);
    receive(consumerOf("other"));

    assertThat(sent).containsExactly("1 to null", "2 to c-1-0@h:0");
    assertThat(directory.interest().addresses()).containsExactly("own", "work");
  }

  private void start(long timeoutMillis) {
    resolver = new AddressResolver(context, directory, announced::add, timeoutMillis);
    router =
        new Router(directory, then -> context.runOnContext(now -> then.run()), resolver::resolve);
  }

  private void send(String address, int number) {
    router.selectForSend(address, (node, failure) -> sent.add(number + " to " + node));
  }

  /** Returns once the context has handled the update, and all that came before it. */
  private void receive(RouteUpdate update) {
    Promise<Void> handled = Promise.promise();
    context.runOnContext(
        now -> {
          directory.apply(update);
          resolver.onUpdate(update);
          handled.complete();
        });
    handled.future().await();
  }

  private static RouteUpdate consumerOf(String address) {
    return new RouteUpdate.Changed(
        new Routes(new ContainerId(1, 1), "h:1", Routes.Phase.SERVING, true, Map.of(address, 1)));
  }
}
