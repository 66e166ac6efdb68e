package io.weft.sdk;

import io.vertx.core.Future;
import io.vertx.core.VerticleBase;
import io.vertx.core.eventbus.Message;

/**
 * The base class of the workers of a {@link WorkerPool}. Implement {@link #work}.
 *
 * @param <T> the type of a task, which may be anything that the event bus carries, such as text, a
 *     number, a buffer or JSON
 */
public abstract class PoolWorker<T> extends VerticleBase {
  /**
   * Does one task, and returns its result, which the event bus must be able to carry too. This
   * method is called on the event loop, so use {@code executeBlocking} for long work. A task may
   * run twice if its worker is lost.
   */
  protected abstract Future<?> work(T task) throws Exception;

  /** Begins to take tasks. A worker that overrides this method must call it last. */
  @Override
  public Future<?> start() throws Exception {
    return vertx
        .eventBus()
        .<T>consumer(WorkerPool.ADDRESS + System.getenv("WEFT_CONTAINER_ID"), this::serve)
        .completion();
  }

  private void serve(Message<T> task) {
    try {
      work(task.body())
          .<Void>map(
              result -> {
                task.reply(result);
                return null;
              })
          .onFailure(cause -> task.fail(1, cause.toString()));
    } catch (Exception e) {
      task.fail(1, e.toString());
    }
  }
}
