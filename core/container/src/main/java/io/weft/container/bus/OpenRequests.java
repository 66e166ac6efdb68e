package io.weft.container.bus;

import io.vertx.core.Future;
import io.vertx.core.Promise;
import io.vertx.core.Vertx;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;

/** The requests that this JVM has taken and not answered. Any thread may call. */
final class OpenRequests {
  private static final long QUIET_MILLIS = 100;

  private final Map<Object, Long> takenAtNanos = new ConcurrentHashMap<>();
  private final Vertx vertx;
  private volatile long lastTakenNanos = System.nanoTime();

  /**
   * A request that is older than {@code patienceMillis} counts as one that will never be answered.
   */
  OpenRequests(Vertx vertx, long patienceMillis) {
    this.vertx = vertx;
    long patienceNanos = TimeUnit.MILLISECONDS.toNanos(patienceMillis);
    vertx.setPeriodic(
        1000,
        due ->
            takenAtNanos.values().removeIf(takenAt -> System.nanoTime() - takenAt > patienceNanos));
  }

  void taken(Object request) {
    long now = System.nanoTime();
    lastTakenNanos = now;
    takenAtNanos.put(request, now);
  }

  void answered(Object request) {
    takenAtNanos.remove(request);
  }

  /**
   * Completes once none has been open or taken for a moment, in which the last replies leave too.
   */
  Future<Void> quiet() {
    boolean wasIdle = takenAtNanos.isEmpty();
    long seen = lastTakenNanos;
    Promise<Void> quiet = Promise.promise();
    vertx.setTimer(
        QUIET_MILLIS,
        due -> {
          if (wasIdle && seen == lastTakenNanos) {
            quiet.complete();
          } else {
            quiet().onComplete(quiet);
          }
        });
    return quiet.future();
  }
}
