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
import io.weft.protocol.report.AppReport;
import io.weft.protocol.report.SubmitReport;
import io.weft.rm.Token;
import java.time.Duration;
import java.util.Optional;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One request and its reply. */
final class Exchange {
  static final long KEEP_ALIVE_MILLIS = 1000;

  private static final Logger LOG = LoggerFactory.getLogger(Exchange.class);
  private static final String TOKEN = "weft.token";
  private static final String DETAIL = "weft.detail";
  private static final String RELAYED = "weft.relayed";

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
    return token().orElseThrow().caller();
  }

  /** A genuine one, which may yet be refused. */
  Optional<Token> token() {
    return Optional.ofNullable(routing.get(TOKEN));
  }

  void identify(Token token) {
    routing.put(TOKEN, token);
  }

  /** Says for the audit log what the request has done. */
  void note(String detail) {
    routing.put(DETAIL, detail);
  }

  String detail() {
    return routing.get(DETAIL, "");
  }

  /** Another ResourceManager has answered it, and so has audited it. */
  void markRelayed() {
    routing.put(RELAYED, true);
  }

  boolean isRelayed() {
    return routing.get(RELAYED, false);
  }

  void beforeReply(Runnable action) {
    routing.addHeadersEndHandler(head -> action.run());
  }

  boolean isOver() {
    return response().closed() || response().ended();
  }

  void proceed() {
    routing.next();
  }

  void requireAdministrator(String action) {
    caller().requireAdministrator(action);
  }

  /** Runs {@code sign} every second until this is over, to show a stream's reader that it lives. */
  void keepAlive(Runnable sign, Runnable onEnd) {
    long timer = vertx().setPeriodic(KEEP_ALIVE_MILLIS, due -> sign.run());
    whenOver(
        () -> {
          vertx().cancelTimer(timer);
          onEnd.run();
        });
  }

  /** As the routes were matched against it, so that no detour in it can mislead. */
  String normalizedPath() {
    try {
      return routing.normalizedPath();
    } catch (IllegalArgumentException malformed) {
      return String.valueOf(request().path());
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
    if (body instanceof SubmitReport change) {
      note(change.id() + " is at revision " + change.revision());
    } else if (body instanceof AppReport app) {
      note(
          app.id()
              + " of "
              + app.user()
              + " is "
              + app.state()
              + " in "
              + app.queue()
              + " at priority "
              + app.priority());
    }
    discardBody();
    return response()
        .putHeader(HttpHeaders.CONTENT_TYPE, "application/json")
        .end(Buffer.buffer(Codec.encode(body)));
  }

  void fail(Throwable cause) {
    if (isOver()) {
      return;
    }
    if (response().headWritten()) {
      request().connection().close(); // The only way left to say that the body is incomplete.
      return;
    }
    if (!(cause instanceof Refusal) && !IoErrors.isDiskFull(cause)) {
      LOG.error(
          "{} {} failed",
          request().method(),
          routing.currentRoute() == null ? "" : routing.currentRoute().getPath(),
          cause);
    }
    Refusal refusal = asRefusal(cause);
    // The message about bad input may quote it, secrets and all.
    note(refusal.kind() == Refusal.Kind.INVALID ? "bad input" : refusal.getMessage());
    refusal
        .retryAfter()
        .ifPresent(
            wait ->
                response().putHeader("Retry-After", Long.toString((wait.toMillis() + 999) / 1000)));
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
    if (isOver()) {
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

  private static Refusal asRefusal(Throwable cause) {
    if (cause instanceof Refusal known) {
      return known;
    }
    return IoErrors.isDiskFull(cause)
        ? Refusal.unavailable("the ResourceManager's disk is full")
        : Refusal.failed("the ResourceManager failed: " + IoErrors.describe(cause));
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
      case THROTTLED -> 429;
      case FAILED -> 500;
      case UNAVAILABLE -> 503;
    };
  }
}
