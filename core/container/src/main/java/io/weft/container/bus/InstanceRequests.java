package io.weft.container.bus;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import io.vertx.core.Future;
import io.vertx.core.eventbus.DeliveryOptions;
import io.vertx.core.eventbus.EventBus;
import io.vertx.core.eventbus.MessageConsumer;
import io.vertx.core.eventbus.ReplyException;
import io.vertx.core.json.DecodeException;
import io.vertx.core.json.Json;
import io.weft.api.Durations;
import io.weft.api.Refusal;
import io.weft.container.link.NodeLink;
import io.weft.container.link.ToNode;
import io.weft.protocol.bus.InstanceReply;
import io.weft.protocol.bus.InstanceRequest;
import io.weft.protocol.bus.Routes;
import io.weft.protocol.document.IoErrors;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Carries out users' {@link InstanceRequest}s on the bus, for {@code weft bus}. Use this class only
 * on the link's context.
 */
final class InstanceRequests {
  private final Map<Long, MessageConsumer<String>> listeners = new HashMap<>();
  private final NodeLink link;
  private final EventBus bus;
  private final OpenRequests open;

  InstanceRequests(NodeLink link, OpenRequests open) {
    this.link = link;
    this.bus = link.context().owner().eventBus();
    this.open = open;
  }

  /** Returns a message's body as it is shown to a user. */
  static String textOf(@Nullable Object body) {
    String text =
        body instanceof byte[] bytes ? new String(bytes, UTF_8) : Objects.toString(body, "");
    return text.length() > InstanceRequest.MAX_BODY_BYTES
        ? text.substring(0, InstanceRequest.MAX_BODY_BYTES) + " [cut]"
        : text;
  }

  void handle(long number, InstanceRequest request) {
    // Count this as an open request, so that the JVM does not stop in the middle of it.
    OpenRequests.Ticket ticket = open.take();
    Future.succeededFuture()
        .compose(ready -> execute(number, request))
        .map(InstanceReply::of)
        .otherwise(cause -> InstanceReply.of(IoErrors.asRefusal(cause)))
        .onSuccess(
            reply -> {
              link.send(new ToNode.Reply(number, reply));
              ticket.answer();
            });
  }

  void cancel(long number) {
    Optional.ofNullable(listeners.remove(number)).ifPresent(MessageConsumer::unregister);
  }

  void cancelAll() {
    List.copyOf(listeners.keySet()).forEach(this::cancel);
  }

  private Future<String> execute(long number, InstanceRequest request) {
    if (request instanceof InstanceRequest.Request send) {
      return bus.request(
              send.address(),
              body(send.body(), send.json()),
              new DeliveryOptions().setSendTimeout(send.timeoutMillis()))
          .map(reply -> textOf(reply.body()))
          .recover(
              cause ->
                  Future.failedFuture(
                      cause instanceof ReplyException failure ? explain(failure, send) : cause));
    }
    if (request instanceof InstanceRequest.Publish publish) {
      bus.publish(publish.address(), body(publish.body(), publish.json()));
      return Future.succeededFuture();
    }
    MessageConsumer<String> listener =
        bus.consumer(
            Routes.TAP + ((InstanceRequest.Listen) request).address(),
            copy -> link.send(new ToNode.Reply(number, InstanceReply.of(copy.body()))));
    listeners.put(number, listener);
    return listener.completion().mapEmpty();
  }

  private static Object body(String text, boolean json) {
    try {
      return json ? requireNonNullElse(Json.decodeValue(text), text) : text;
    } catch (DecodeException e) {
      throw Refusal.invalid(
          "the body is not JSON: " + String.valueOf(e.getMessage()).lines().findFirst().orElse(""));
    }
  }

  private static Refusal explain(ReplyException failure, InstanceRequest.Request request) {
    String address = "'" + request.address() + "'";
    return switch (failure.failureType()) {
      case NO_HANDLERS -> Refusal.notFound("no verticle consumes " + address);
      case TIMEOUT ->
          Refusal.failed(
              address
                  + " did not reply within "
                  + Durations.format(Duration.ofMillis(request.timeoutMillis()))
                  + "; see 'weft logs', or raise --timeout");
      case RECIPIENT_FAILURE ->
          Refusal.failed(
              address + " failed with code " + failure.failureCode() + ": " + failure.getMessage());
      case ERROR ->
          Refusal.failed("the request to " + address + " failed: " + failure.getMessage());
    };
  }
}
