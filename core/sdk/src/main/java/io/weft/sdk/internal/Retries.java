package io.weft.sdk.internal;

import io.vertx.core.Future;
import io.vertx.core.Promise;
import io.vertx.core.Vertx;
import io.weft.api.Refusal;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Function;
import java.util.function.Supplier;

/**
 * Repeats a client's calls for up to a minute while the cluster is unavailable, if the client has
 * ever connected to it.
 */
public final class Retries {
  private static final long BACKOFF_MILLIS = 100;
  private static final Duration TIMEOUT = Duration.ofMinutes(1);

  private final Vertx vertx;
  private final ApiClient api;

  public Retries(Vertx vertx, ApiClient api) {
    this.vertx = vertx;
    this.api = api;
  }

  public <T> Future<T> of(Supplier<Future<T>> call) {
    return ofStream(alive -> call.get());
  }

  /**
   * Repeats a long-lived call. The call is given a callback to run whenever data arrives from the
   * cluster, which restarts the timeout.
   */
  public <T> Future<T> ofStream(Function<Runnable, Future<T>> call) {
    Promise<T> result = Promise.promise();
    attempt(call, new AtomicLong(), result);
    return result.future();
  }

  private <T> void attempt(
      Function<Runnable, Future<T>> call, AtomicLong failingSinceNanos, Promise<T> result) {
    call.apply(() -> failingSinceNanos.set(0))
        .onSuccess(result::complete)
        .onFailure(
            cause -> {
              failingSinceNanos.compareAndSet(0, System.nanoTime());
              if (cause instanceof Refusal refusal
                  && refusal.kind() == Refusal.Kind.UNAVAILABLE
                  && api.hasEverConnected()
                  && System.nanoTime() - failingSinceNanos.get() < TIMEOUT.toNanos()) {
                vertx.setTimer(BACKOFF_MILLIS, due -> attempt(call, failingSinceNanos, result));
              } else {
                result.fail(cause);
              }
            });
  }
}
