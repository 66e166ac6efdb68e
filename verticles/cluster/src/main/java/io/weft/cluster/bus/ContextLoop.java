package io.weft.cluster.bus;

import io.vertx.core.Context;
import io.vertx.core.Future;
import io.weft.protocol.Loop;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;

/**
 * A verticle's event loop as a {@link Loop}. Call {@link #after} only on the verticle's context, so
 * that the timers end with the verticle.
 */
public record ContextLoop(Context context) implements Loop {
  /**
   * Runs an action on this loop. Any thread may call this, and the result arrives on the caller's
   * context.
   */
  public <R> Future<R> call(Supplier<Future<R>> action) {
    CompletableFuture<R> result = new CompletableFuture<>();
    execute(
        () ->
            Future.succeededFuture(action)
                .compose(Supplier::get)
                .onComplete(result::complete, result::completeExceptionally));
    return Future.fromCompletionStage(result, context.owner().getOrCreateContext());
  }

  @Override
  public void execute(Runnable task) {
    context.runOnContext(now -> task.run());
  }

  @Override
  public void after(long millis, Runnable task) {
    context.owner().setTimer(Math.max(1, millis), due -> task.run());
  }

  @Override
  public void offload(Runnable work) {
    context.executeBlocking(Executors.callable(work), false);
  }

  @Override
  public long uptimeMillis() {
    return TimeUnit.NANOSECONDS.toMillis(System.nanoTime());
  }

  @Override
  public long wallMillis() {
    return System.currentTimeMillis();
  }
}
