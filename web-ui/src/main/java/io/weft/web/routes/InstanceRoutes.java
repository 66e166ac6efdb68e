package io.weft.web.routes;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import io.vertx.core.Future;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpClientResponse;
import io.vertx.core.http.HttpHeaders;
import io.vertx.core.http.HttpMethod;
import io.weft.api.ContainerId;
import io.weft.api.Durations;
import io.weft.api.Refusal;
import io.weft.engine.query.Reports;
import io.weft.protocol.Caller;
import io.weft.protocol.Codec;
import io.weft.protocol.bus.InstanceReply;
import io.weft.protocol.bus.InstanceRequest;
import io.weft.protocol.bus.Routes;
import io.weft.rm.ResourceManagerVerticle;
import io.weft.web.http.Exchange;
import io.weft.web.http.HttpErrors;
import java.time.Duration;
import java.util.Locale;
import java.util.function.BooleanSupplier;
import java.util.function.Function;

/** Lets users talk on an app's bus through one of its verticles, and look into its JVMs. */
public final class InstanceRoutes {
  private static final Duration DEFAULT_TIMEOUT = Duration.ofSeconds(30);

  /** The API closes a connection that is idle for much longer. */
  private static final Duration MAX_TIMEOUT = Duration.ofSeconds(100);

  /** An answer is cut to the length of a body. */
  private static final int ANSWER_BYTES = NodeClient.RELAY_BYTES + InstanceRequest.MAX_BODY_BYTES;

  private final ResourceManagerVerticle manager;
  private final NodeClient nodes;

  public InstanceRoutes(ResourceManagerVerticle manager, NodeClient nodes) {
    this.manager = manager;
    this.nodes = nodes;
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
   * A proxy gives up on a reply that is silent for long, so a slow answer follows blank lines. The
   * status has left by then, and a failure has to come as the answer's {@code problem}.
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
    InstanceRequest inquiry = new InstanceRequest.Listen(address(exchange));

    exchange.request().resume();
    return onBus(
        exchange,
        () -> !exchange.response().headWritten(),
        way ->
            inquire(
                way,
                inquiry,
                Refusal.Kind.UNAVAILABLE,
                findings -> NodeClient.relay(findings, exchange)));
  }

  public Future<?> threads(Exchange exchange) {
    Caller caller = exchange.caller();
    String app = exchange.path("app");
    ContainerId container = AppRoutes.containerId(exchange.path("container"));
    return manager
        .read(reports -> reports.locate(caller, app, container))
        .compose(
            location ->
                exchange.holding(
                    ANSWER_BYTES,
                    () ->
                        inquire(
                            location,
                            new InstanceRequest.Threads(),
                            Refusal.Kind.UNAVAILABLE,
                            InstanceRoutes::only)))
        .compose(exchange::json);
  }

  /** A message whose answer is lost may have been delivered, so that is no cause for a retry. */
  private Future<InstanceReply> send(Exchange exchange, Function<String, InstanceRequest> inquiry) {
    return exchange
        .body(InstanceRequest.MAX_BODY_BYTES)
        .map(body -> inquiry.apply(body.toString(UTF_8)))
        .compose(
            message ->
                exchange.holding(
                    ANSWER_BYTES,
                    () ->
                        onBus(
                            exchange,
                            () -> !exchange.isOver(),
                            way ->
                                inquire(way, message, Refusal.Kind.FAILED, InstanceRoutes::only))));
  }

  /** Tries one verticle after another, for as long as they are unavailable. */
  private <T> Future<T> onBus(
      Exchange exchange,
      BooleanSupplier mayTryAnother,
      Function<Reports.Location, Future<T>> attempt) {
    Caller caller = exchange.caller();
    String app = exchange.path("app");
    return manager
        .read(reports -> reports.waysToBus(caller, app))
        .compose(
            ways -> {
              Future<T> result =
                  Future.failedFuture(
                      Refusal.unavailable("no node with one of the app's verticles is healthy"));
              for (Reports.Location way : ways) {
                result =
                    result.recover(
                        cause ->
                            cause instanceof Refusal refusal
                                    && refusal.kind() == Refusal.Kind.UNAVAILABLE
                                    && mayTryAnother.getAsBoolean()
                                ? attempt.apply(way)
                                : Future.failedFuture(cause));
              }
              return result;
            });
  }

  private <T> Future<T> inquire(
      Reports.Location location,
      InstanceRequest inquiry,
      Refusal.Kind ifLost,
      Function<HttpClientResponse, Future<T>> read) {
    return nodes
        .open(HttpMethod.POST, location, "/inquiry")
        .compose(
            request ->
                request
                    .send(Buffer.buffer(Codec.encode(inquiry)))
                    .compose(
                        reply ->
                            reply.statusCode() == 503
                                ? Future.failedFuture(
                                    Refusal.unavailable(
                                        "the node of "
                                            + location.container()
                                            + " is starting or stopping; try again"))
                                : read.apply(reply)))
        .recover(cause -> Future.failedFuture(NodeClient.explain(ifLost, location, cause)));
  }

  private static Future<InstanceReply> only(HttpClientResponse findings) {
    return findings
        .body()
        .map(
            line ->
                InstanceReply.of(Codec.decode(line.getBytes(), InstanceReply.class).textOrThrow()));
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
