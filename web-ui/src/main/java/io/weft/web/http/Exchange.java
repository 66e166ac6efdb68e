package io.weft.web.http;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.netty.channel.ChannelOption;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import io.vertx.core.Vertx;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpHeaders;
import io.vertx.core.http.HttpMethod;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.core.http.HttpServerResponse;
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
import io.weft.rm.access.Token;
import io.weft.rm.service.AppRequest;
import java.time.Duration;
import java.util.Optional;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One HTTP request and its reply. Every route and every check takes an exchange. */
public final class Exchange {
  public static final long KEEP_ALIVE_MILLIS = 1000;

  private static final Logger LOG = LoggerFactory.getLogger(Exchange.class);
  private static final String TOKEN = "weft.token";
  private static final String DETAIL = "weft.detail";
  private static final String RELAYED = "weft.relayed";
  private static final String UNREPEATABLE = "weft.unrepeatable";
  private static final String QUOTA = "weft.quota";
  private static final String PARSING = "weft.parsing";

  /** How long a refused client may go on sending. Closing at once could cost it the reply. */
  private static final long DRAIN_MILLIS = 1000;

  private final RoutingContext routing;

  public Exchange(RoutingContext routing) {
    this.routing = routing;
  }

  public Vertx vertx() {
    return routing.vertx();
  }

  public HttpServerRequest request() {
    return routing.request();
  }

  public HttpServerResponse response() {
    return routing.response();
  }

  public Caller caller() {
    return token().orElseThrow().caller();
  }

  /** The user to whom this request's memory is charged. */
  public String user() {
    return token().map(each -> each.caller().user()).orElse("a client without a token");
  }

  /** The request's token, once its signature is verified. It may still be expired or revoked. */
  public Optional<Token> token() {
    return Optional.ofNullable(routing.get(TOKEN));
  }

  public void identify(Token token) {
    routing.put(TOKEN, token);
  }

  /** Says for the audit log what the request has done. */
  public void note(String detail) {
    routing.put(DETAIL, detail);
  }

  public String detail() {
    return routing.get(DETAIL, "");
  }

  /** Notes that another ResourceManager has answered, and so has audited, this request. */
  public void markRelayed() {
    routing.put(RELAYED, true);
  }

  public boolean isRelayed() {
    return routing.get(RELAYED, false);
  }

  /** A client must not repeat the request if its reply is lost, since it may have taken effect. */
  public void markUnrepeatable() {
    routing.put(UNREPEATABLE, true);
  }

  public boolean isUnrepeatable() {
    return routing.get(UNREPEATABLE, false);
  }

  public void beforeReply(Runnable action) {
    routing.addHeadersEndHandler(head -> action.run());
  }

  public boolean isOver() {
    return ExchangeEnd.of(routing).isOver();
  }

  /** Passes the request on to the next check or route. */
  public Future<Void> proceed() {
    routing.next();
    return Future.succeededFuture();
  }

  /** The caller's request about the app that the path names. */
  public AppRequest app() {
    return new AppRequest(caller(), path("app"));
  }

  /** Runs {@code ping} every second until the exchange is over, and then runs {@code onEnd}. */
  public void keepAlive(Runnable ping, Runnable onEnd) {
    long timer = vertx().setPeriodic(KEEP_ALIVE_MILLIS, due -> ping.run());
    whenOver(
        () -> {
          vertx().cancelTimer(timer);
          onEnd.run();
        });
  }

  /** The path that the routes were matched against, with {@code ..} and escapes resolved. */
  public String normalizedPath() {
    try {
      return routing.normalizedPath();
    } catch (IllegalArgumentException malformed) {
      return String.valueOf(request().path());
    }
  }

  public String path(String name) {
    return requireNonNull(routing.pathParam(name));
  }

  /** What follows the scheme in the {@code Authorization} header. */
  public String credentials(String scheme) {
    String header = requireNonNullElse(request().getHeader(HttpHeaders.AUTHORIZATION), "");
    if (!header.regionMatches(true, 0, scheme + " ", 0, scheme.length() + 1)) {
      throw new Refusal(
          Refusal.Kind.UNAUTHENTICATED,
          "this route needs the header 'Authorization: " + scheme + " TOKEN'");
    }
    return header.substring(scheme.length()).strip();
  }

  public long number(String parameter, long min, long max, long fallback) {
    String text = request().getParam(parameter);
    if (text == null) {
      return fallback;
    }
    if (!text.matches("\\d{1,18}") || Long.parseLong(text) < min || Long.parseLong(text) > max) {
      throw Refusal.invalid("'" + parameter + "' takes a whole number from " + min + " to " + max);
    }
    return Long.parseLong(text);
  }

  public boolean flag(String parameter) {
    return "true".equals(request().getParam(parameter));
  }

  public Duration duration(String parameter, Duration fallback) {
    String text = request().getParam(parameter);
    try {
      return text == null ? fallback : Durations.parse(text);
    } catch (IllegalArgumentException e) {
      throw Refusal.invalid(parameter + ": " + e.getMessage());
    }
  }

  /** Refuses a body that announces more than the limit, before any of it is read. */
  public void acceptBodyUpTo(long maxBytes) {
    String length = request().getHeader(HttpHeaders.CONTENT_LENGTH);
    if (length != null && Long.parseLong(length) > maxBytes) {
      throw tooLarge(maxBytes);
    }
    if ("100-continue".equalsIgnoreCase(request().getHeader(HttpHeaders.EXPECT))) {
      response().writeContinue();
    }
  }

  /** The most bytes that the body can have, if no more than {@code maxBytes} are read. */
  long bodyBytes(long maxBytes) {
    String length = requireNonNullElse(request().getHeader(HttpHeaders.CONTENT_LENGTH), "0");
    return request().headers().contains(HttpHeaders.TRANSFER_ENCODING)
        ? maxBytes
        : Math.min(maxBytes, Long.parseLong(length));
  }

  void parseIn(FairQueue queue) {
    routing.put(PARSING, queue);
  }

  /**
   * The body as YAML or JSON, whatever its content type says. A tree takes many times the memory of
   * its text, so each user's documents are parsed one by one.
   */
  public Future<Value> document() {
    FairQueue parsing = routing.get(PARSING);
    String type = request().getHeader(HttpHeaders.CONTENT_TYPE);
    return body(Documents.limitOfRequest(type))
        .compose(
            body ->
                parsing.run(
                    user(),
                    this::whenAbandoned,
                    meter ->
                        vertx()
                            .executeBlocking(
                                () -> Documents.parseRequest(type, body.getBytes()), false)));
  }

  /** Reads the body. It is charged twice: once as bytes, and once for what it is parsed into. */
  public Future<Buffer> body(int maxBytes) {
    hold(RequestLimits.REQUEST_BYTES + 2 * bodyBytes(maxBytes));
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
        .exceptionHandler(cause -> whole.tryFail(Refusal.invalid("the request's body is broken")))
        .resume();
    return whole.future().map(body);
  }

  public Future<Void> json(Object body) {
    return reply("application/json", Buffer.buffer(Codec.encode(body)));
  }

  /** A large reply is charged until it is sent. A change's reply is small, and is never refused. */
  public Future<Void> reply(String type, Buffer body) {
    Supplier<Future<Void>> send =
        () -> {
          discardBody();
          return response().putHeader(HttpHeaders.CONTENT_TYPE, type).end(body);
        };
    return body.length() > RequestLimits.REQUEST_BYTES
            && request().method().equals(HttpMethod.GET)
            && response().getStatusCode() == 200
        ? holding(body.length(), send)
        : send.get();
  }

  public void fail(Throwable cause) {
    if (isOver()) {
      return;
    }
    if (response().headWritten()) {
      abort(); // The only way left to say that the body is incomplete.
      return;
    }
    if (!(cause instanceof Refusal) && !IoErrors.isDiskFull(cause)) {
      LOG.error(
          "{} {} failed",
          request().method(),
          routing.currentRoute() == null ? "" : routing.currentRoute().getPath(),
          cause);
    }
    Refusal refusal = HttpErrors.asRefusal(cause);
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
    response().setStatusCode(HttpErrors.status(refusal.kind()));
    json(Problem.of(refusal));
  }

  /** Runs once the reply has ended, or the client has gone. */
  public void whenOver(Runnable action) {
    ExchangeEnd.of(routing).whenOver(action);
  }

  /** Call this just before an upgrade. The exchange then lasts for as long as its connection. */
  public void markUpgraded() {
    ExchangeEnd.of(routing).awaitClose();
  }

  /** Runs if the client goes before the reply has ended. */
  public void whenAbandoned(Runnable action) {
    whenOver(
        () -> {
          if (!response().ended()) {
            action.run();
          }
        });
  }

  /** Sets the quota that memory is taken from, from here on. */
  public void chargeTo(MemoryQuota quota) {
    routing.put(QUOTA, quota);
  }

  /** Charges bytes to the user's quota until the result is run, or throws a refusal. */
  public Runnable take(long bytes) {
    return routing.<MemoryQuota>get(QUOTA).take(user(), bytes);
  }

  /** Charges bytes until the exchange is over. */
  public void hold(long bytes) {
    whenOver(take(bytes));
  }

  /** Charges bytes for as long as some work lasts, which may be longer than its client stays. */
  public <T> Future<T> holding(long bytes, Supplier<Future<T>> work) {
    Runnable release = take(bytes);
    return Future.succeededFuture(work).compose(Supplier::get).andThen(done -> release.run());
  }

  /** The reply, as a stream of lines of JSON that a proxy must pass on as they come. */
  public HttpServerResponse lines() {
    return response().headWritten()
        ? response()
        : response()
            .setChunked(true)
            .putHeader(HttpHeaders.CONTENT_TYPE, "application/x-ndjson")
            .putHeader("X-Accel-Buffering", "no");
  }

  /** Shows the client, and any proxy on the way, that the reply lives. */
  public void sendBlankLine() {
    if (!isOver() && !response().writeQueueFull()) {
      lines().write("\n");
    }
  }

  /** The kernel would otherwise take some MiB for a client that does not read. */
  public void limitSendBuffer(int bytes) {
    if (!isOver()) {
      ExchangeEnd.channelOf(request().connection())
          .config()
          .setOption(ChannelOption.SO_SNDBUF, bytes);
    }
  }

  public boolean isConnected() {
    return ExchangeEnd.channelOf(request().connection()).isActive();
  }

  public void abort() {
    ExchangeEnd.of(routing).abort();
  }

  /** Drops the rest of the body, and closes the connection if the client goes on sending. */
  public void discardBody() {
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
}
