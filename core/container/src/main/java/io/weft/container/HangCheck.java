package io.weft.container;

import io.vertx.core.Context;
import io.vertx.core.DeploymentOptions;
import io.vertx.core.ThreadingModel;
import io.vertx.core.VertxOptions;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Supplier;

/**
 * Answers the NodeManager's pings by way of the thread of each of the verticle's instances, so that
 * the container is replaced if any of them hangs.
 */
final class HangCheck {
  private final List<Context> instances = new CopyOnWriteArrayList<>();
  private final Context own;
  private final long allowedNanos;
  private final Runnable answer;
  private int awaited;
  private long askedAtNanos;

  /** {@code allowed} is how long an instance may block before the pings go unanswered. */
  HangCheck(Context own, Duration allowed, Runnable answer) {
    this.own = own;
    this.allowedNanos = allowed.toNanos();
    this.answer = answer;
  }

  /**
   * An event loop must never block. A worker or a virtual thread may, for as long as the options
   * allow a worker.
   */
  static Duration allowedBy(DeploymentOptions deployment, Supplier<VertxOptions> vertx) {
    if (deployment.getThreadingModel() == ThreadingModel.EVENT_LOOP) {
      return Duration.ZERO;
    }
    long nanos =
        deployment.getMaxWorkerExecuteTimeUnit().toNanos(deployment.getMaxWorkerExecuteTime());
    if (nanos == VertxOptions.DEFAULT_MAX_WORKER_EXECUTE_TIME) {
      VertxOptions shared = vertx.get();
      nanos = shared.getMaxWorkerExecuteTimeUnit().toNanos(shared.getMaxWorkerExecuteTime());
    }
    return Duration.ofNanos(nanos);
  }

  /** Any thread may call this. */
  void watch(Context instance) {
    instances.add(instance);
  }

  /** Call this on the check's own context. */
  void onPing() {
    if (awaited == 0) {
      List<Context> asked = instances.isEmpty() ? List.of(own) : List.copyOf(instances);
      awaited = asked.size();
      askedAtNanos = System.nanoTime();
      asked.forEach(each -> each.runOnContext(free -> own.runOnContext(now -> onFree())));
    } else if (System.nanoTime() - askedAtNanos < allowedNanos) {
      answer.run();
    }
  }

  private void onFree() {
    if (--awaited == 0) {
      answer.run();
    }
  }
}
