package io.weft.web;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.vertx.core.Future;
import io.vertx.core.Promise;
import io.vertx.core.Vertx;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpHeaders;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.core.http.HttpServerResponse;
import io.vertx.core.net.impl.ConnectionBase;
import io.vertx.ext.web.RoutingContext;
import io.weft.api.Durations;
import io.weft.api.Refusal;
import io.weft.api.Sizes;
import io.weft.protocol.Caller;
import io.weft.protocol.Codec;
import io.weft.protocol.Problem;
import io.weft.protocol.document.Documents;
import io.weft.protocol.document.IoErrors;
import io.weft.protocol.document.Value;
import java.time.Duration;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One request and its reply. */
final class Exchange {
  private static final Logger LOG = LoggerFactory.getLogger(Exchange.class);
  private static final String CALLER = "weft.caller";

  /** How long a refused client may go on sending. Closing at once could cost it the reply. */
  private static final long DRAIN_MILLIS = 1000;

  private final RoutingContext routing;

  Exchange(RoutingContext routing) {
    this.routing = routing;
  }

  Vertx vertx() {
    return routing.vertx();
  }

  HttpServerRequest request() {
    return routing.request();
  }

  HttpServerResponse response() {
    return routing.response();
  }

  Caller caller() {
    return requireNonNull(routing.get(CALLER));
  }

  void proceedAs(Caller caller) {
    routing.put(CALLER, caller);
    proceed();
  }

  void proceed() {
    routing.next();
  }

  void requireAdministrator(String action) {
    if (caller().role() != Caller.Role.ADMIN) {
      throw new Refusal(Refusal.Kind.FORBIDDEN, "only an administrator may " + action);
    }
  }

  String path(String name) {
    return requireNonNull(routing.pathParam(name));
  }

  /** What follows the scheme in the {@code Authorization} header. */
  String credentials(String scheme) {
    String header = requireNonNullElse(request().getHeader(HttpHeaders.AUTHORIZATION), "");
    if (!header.regionMatches(true, 0, scheme + " ", 0, scheme.length() + 1)) {
      throw new Refusal(
          Refusal.Kind.UNAUTHENTICATED,
          "this route needs the header 'Authorization: " + scheme + " TOKEN'");
    }
    return header.substring(scheme.length()).strip();
  }

  long number(String parameter, long min, long max, long fallback) {
    String text = request().getParam(parameter);
    if (text == null) {
      return fallback;
    }
    if (!text.matches("\\d{1,18}") || Long.parseLong(text) < min || Long.parseLong(text) > max) {
      throw Refusal.invalid("'" + parameter + "' takes a whole number from " + min + " to " + max);
    }
    return Long.parseLong(text);
  }

  Duration duration(String parameter, Duration fallback) {
    String text = request().getParam(parameter);
    try {
      return text == null ? fallback : Durations.parse(text);
    } catch (IllegalArgumentException e) {
      throw Refusal.invalid(parameter + ": " + e.getMessage());
    }
  }

  /** Refuses a body that announces more than the limit, before any of it is read. */
  void acceptBodyUpTo(long maxBytes) {
    String length = request().getHeader(HttpHeaders.CONTENT_LENGTH);
    if (length != null && Long.parseLong(length) > maxBytes) {
      throw tooLarge(maxBytes);
    }
    if ("100-continue".equalsIgnoreCase(request().getHeader(HttpHeaders.EXPECT))) {
      response().writeContinue();
    }
  }

  /** The body as YAML or JSON, whatever its content type says. */
  Future<Value> document() {
    return body(Documents.MAX_BYTES)
        .compose(
            body ->
                vertx()
                    .executeBlocking(() -> Documents.parse("the request", body.getBytes()), false));
  }

  Future<Buffer> body(int maxBytes) {
    acceptBodyUpTo(maxBytes);
    Buffer body = Buffer.buffer();
    Promise<Void> whole = Promise.promise();
    request()
        .handler(
            chunk -> {
              if (body.length() + chunk.length() > maxBytes) {
                whole.tryFail(tooLarge(maxBytes));
              } else {
                body.appendBuffer(chunk);
              }
            })
        .endHandler(whole::tryComplete)
        .exceptionHandler(whole::tryFail)
        .resume();
    return whole.future().map(body);
  }

  Future<Void> json(Object body) {
    discardBody();
    return response()
        .putHeader(HttpHeaders.CONTENT_TYPE, "application/json")
        .end(Buffer.buffer(Codec.encode(body)));
  }

  void fail(Throwable cause) {
    if (response().closed() || response().ended()) {
      return;
    }
    if (response().headWritten()) {
      request().connection().close(); // The only way left to say that the body is incomplete.
      return;
    }
    if (!(cause instanceof Refusal)) {
      LOG.error(
          "{} {} failed",
          request().method(),
          routing.currentRoute() == null ? "" : routing.currentRoute().getPath(),
          cause);
    }
    Refusal refusal =
        cause instanceof Refusal known
            ? known
            : Refusal.failed("the ResourceManager failed: " + IoErrors.describe(cause));
    response().setChunked(false).headers().remove(HttpHeaders.CONTENT_LENGTH);
    if (refusal.kind() == Refusal.Kind.UNAUTHENTICATED) {
      response().putHeader("WWW-Authenticate", "Bearer");
    }
    response().setStatusCode(status(refusal.kind()));
    json(Problem.of(refusal));
  }

  /** Runs once the reply has ended, or the client has gone. */
  void whenOver(Runnable action) {
    Promise<Void> over = Promise.promise();
    over.future().onComplete(once -> action.run());
    if (response().closed() || response().ended()) {
      over.complete();
    } else {
      response().endHandler(over::tryComplete).closeHandler(over::tryComplete);
    }
  }

  /** Closes the connection without waiting for the client to read what is queued. */
  @SuppressWarnings("FutureReturnValueIgnored") // Nothing more could be done if it failed.
  void abort() {
    ((ConnectionBase) request().connection()).channelHandlerContext().close();
  }

  /** Puts a cap on the bodies that no route reads, too. */
  void discardBody() {
    if (request().isEnded()) {
      return;
    }
    long timer = vertx().setTimer(DRAIN_MILLIS, late -> request().connection().close());
    request().handler(null).endHandler(end -> vertx().cancelTimer(timer)).resume();
  }

  private static Refusal tooLarge(long maxBytes) {
    return new Refusal(
        Refusal.Kind.TOO_LARGE,
        "the request's body is over the limit of " + Sizes.format(maxBytes));
  }

  private static int status(Refusal.Kind kind) {
    return switch (kind) {
      case INVALID -> 400;
      case UNAUTHENTICATED -> 401;
      case FORBIDDEN -> 403;
      case NOT_FOUND -> 404;
      case CONFLICT -> 409;
      case TOO_LARGE -> 413;
      case FAILED -> 500;
      case UNAVAILABLE -> 503;
    };
  }
}
