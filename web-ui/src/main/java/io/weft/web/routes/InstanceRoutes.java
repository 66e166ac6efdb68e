package io.weft.web.routes;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import io.vertx.core.Future;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpClientResponse;
import io.vertx.core.http.HttpHeaders;
import io.weft.api.ContainerId;
import io.weft.api.Durations;
import io.weft.api.Refusal;
import io.weft.protocol.Codec;
import io.weft.protocol.bus.InstanceReply;
import io.weft.protocol.bus.InstanceRequest;
import io.weft.protocol.bus.Routes;
import io.weft.rm.service.InstanceService;
import io.weft.web.http.Exchange;
import io.weft.web.http.HttpErrors;
import io.weft.web.http.RequestLimits;
import java.time.Duration;
import java.util.Locale;
import java.util.function.Function;

/**
 * Lets users send and listen on an app's bus through one of its verticles, and dump its threads.
 */
public final class InstanceRoutes {
  private static final Duration DEFAULT_TIMEOUT = Duration.ofSeconds(30);

  /** The API closes a connection that is idle for much longer. */
  private static final Duration MAX_TIMEOUT = Duration.ofSeconds(100);

  /** The memory that one call may need. An answer is cut to the length of a request's body. */
  private static final int ANSWER_BYTES =
      RequestLimits.NODE_CALL_BYTES + InstanceRequest.MAX_BODY_BYTES;

  private final InstanceService instances;

  public InstanceRoutes(InstanceService instances) {
    this.instances = instances;
  }

  public Future<?> request(Exchange exchange) {
    String address = address(exchange);
    Duration timeout = exchange.duration("timeout", DEFAULT_TIMEOUT);
    if (timeout.isZero() || timeout.compareTo(MAX_TIMEOUT) > 0) {
      throw Refusal.invalid("a request's timeout takes 1ms to " + Durations.format(MAX_TIMEOUT));
    }
    Future<InstanceReply> answer =
        send(
            exchange,
            body ->
                new InstanceRequest.Request(address, body, isJson(exchange), timeout.toMillis()));
    return exchange.flag("keepAlive")
        ? keepAliveUntil(answer, exchange)
        : answer.compose(exchange::json);
  }

  /**
   * A proxy gives up on a reply that is silent for long, so blank lines are sent until the answer
   * comes. The status has been sent by then, so a failure comes as the answer's {@code problem}.
   */
  private static Future<?> keepAliveUntil(Future<InstanceReply> answer, Exchange exchange) {
    exchange.keepAlive(exchange::sendBlankLine, () -> {});
    return answer.transform(
        result -> {
          if (!exchange.response().headWritten()) {
            return answer.compose(exchange::json);
          }
          InstanceReply late =
              result.succeeded()
                  ? result.result()
                  : InstanceReply.of(HttpErrors.asRefusal(result.cause()));
          return exchange.response().end(Buffer.buffer(Codec.encode(late)));
        });
  }

  public Future<?> publish(Exchange exchange) {
    String address = address(exchange);
    return send(exchange, body -> new InstanceRequest.Publish(address, body, isJson(exchange)))
        .compose(exchange::json);
  }

  public Future<?> listen(Exchange exchange) {
    String address = address(exchange);
    exchange.request().resume();
    return instances.listen(
        exchange.app(),
        address,
        () -> !exchange.response().headWritten(),
        messages -> relay(messages, exchange));
  }

  /** Streams a node's reply to a client, for as long as both stay. */
  private static Future<Void> relay(HttpClientResponse from, Exchange to) {
    if (to.isOver()) {
      return from.request().reset();
    }
    to.whenAbandoned(() -> from.request().reset());
    return from.pipe().endOnFailure(false).to(to.lines());
  }

  public Future<?> threads(Exchange exchange) {
    ContainerId container = AppRoutes.containerId(exchange.path("container"));
    return exchange
        .holding(ANSWER_BYTES, () -> instances.threadDump(exchange.app(), container))
        .compose(exchange::json);
  }

  private Future<InstanceReply> send(
      Exchange exchange, Function<String, InstanceRequest> withBody) {
    return exchange
        .body(InstanceRequest.MAX_BODY_BYTES)
        .map(body -> withBody.apply(body.toString(UTF_8)))
        .compose(
            message ->
                exchange.holding(
                    ANSWER_BYTES,
                    () -> instances.send(exchange.app(), message, () -> !exchange.isOver())));
  }

  private static String address(Exchange exchange) {
    String address = requireNonNullElse(exchange.request().getParam("address"), "");
    if (address.isEmpty() || address.length() > Routes.MAX_ADDRESS_LENGTH) {
      throw Refusal.invalid("an address takes 1 to " + Routes.MAX_ADDRESS_LENGTH + " characters");
    }
    return address;
  }

  private static boolean isJson(Exchange exchange) {
    return requireNonNullElse(exchange.request().getHeader(HttpHeaders.CONTENT_TYPE), "")
        .toLowerCase(Locale.ROOT)
        .startsWith("application/json");
  }
}
