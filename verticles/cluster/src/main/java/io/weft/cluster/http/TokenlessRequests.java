package io.weft.cluster.http;

import static java.util.Objects.requireNonNull;

import io.vertx.core.Handler;
import io.vertx.core.Vertx;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpHeaders;
import io.vertx.core.http.HttpServerRequest;
import io.weft.api.Refusal;
import io.weft.protocol.Codec;
import io.weft.protocol.Problem;
import java.time.Duration;
import java.util.Map;

/**
 * Limits the rate of requests without a token. A request beyond the rate is answered late, since an
 * answer at once would only bring the next request sooner. That holds up its own connection and no
 * other, so callers behind the same proxy do not notice. Use it on the server's context.
 */
final class TokenlessRequests {
  static final int PER_SECOND = 100;
  private static final int BURST = 200;
  private static final Duration MIN_DELAY = Duration.ofMillis(100);
  private static final int MAX_WAITING_FOR_PAGES = 256;
  private static final int TOO_MANY_REQUESTS = 429;

  /** One kind of request. Each kind has its own rate, so a flood of one leaves the others alone. */
  private static final class Lane {
    final AddressRateLimiter rate = new AddressRateLimiter(PER_SECOND, BURST);
    final int maxServedLate;

    /** The delay grows with the number that wait, so more connections get no more than this. */
    final int maxLatePerSecond;

    int waiting;

    Lane(int maxServedLate, int maxLatePerSecond) {
      this.maxServedLate = maxServedLate;
      this.maxLatePerSecond = maxLatePerSecond;
    }
  }

  private final Lane refused = new Lane(0, 4000);
  private final Map<Access, Lane> lanes =
      Map.of(
          Access.PROBE, new Lane(Integer.MAX_VALUE, 4000),
          Access.OPEN, new Lane(MAX_WAITING_FOR_PAGES, 500),
          Access.NONE, refused);
  private final Buffer refusal =
      Buffer.buffer(
          Codec.encode(
              Problem.of(
                  Refusal.throttled(
                      "too many requests come without a valid token", Duration.ofSeconds(1)))));
  private final Vertx vertx;
  private final Handler<HttpServerRequest> server;

  TokenlessRequests(Vertx vertx, Handler<HttpServerRequest> server) {
    this.vertx = vertx;
    this.server = server;
  }

  void handle(HttpServerRequest request, Access access, String address) {
    Lane lane = requireNonNull(lanes.get(access));
    if (lane.rate.admits(address, System.nanoTime())) {
      server.handle(request);
    } else if (lane.waiting < lane.maxServedLate) {
      delay(request, lane, server);
    } else {
      delay(request, refused, this::refuse);
    }
  }

  private void delay(HttpServerRequest request, Lane lane, Handler<HttpServerRequest> answer) {
    request.pause();
    vertx.setTimer(
        MIN_DELAY.toMillis() + 1000L * lane.waiting++ / lane.maxLatePerSecond,
        due -> {
          lane.waiting--;
          if (!request.response().closed()) {
            answer.handle(request);
          }
        });
  }

  /** Any page may read the refusal, since it holds no secret. */
  private void refuse(HttpServerRequest request) {
    request.resume();
    request
        .response()
        .setStatusCode(TOO_MANY_REQUESTS)
        .putHeader(HttpHeaders.RETRY_AFTER, "1")
        .putHeader(HttpHeaders.CONTENT_TYPE, "application/json")
        .putHeader(HttpHeaders.ACCESS_CONTROL_ALLOW_ORIGIN, "*")
        .end(refusal);
  }
}
