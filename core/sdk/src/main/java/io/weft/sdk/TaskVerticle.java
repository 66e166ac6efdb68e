package io.weft.sdk;

import static java.util.Objects.requireNonNull;

import io.vertx.core.Future;
import io.vertx.core.VerticleBase;
import io.weft.sdk.internal.ExitHandler;

/**
 * The base class of a verticle that does one piece of work, and then ends its container. Implement
 * {@link #run}.
 */
public abstract class TaskVerticle extends VerticleBase {
  /**
   * Does the work. This method runs on a thread of its own, so it may block. If it throws, the task
   * fails, with the exception as its message.
   */
  protected abstract void run() throws Exception;

  /** Returns the task's index in its group, from 0. */
  protected final int index() {
    return Integer.parseInt(requireNonNull(System.getenv("WEFT_INDEX")));
  }

  @Override
  public final Future<?> start() {
    ExitHandler exitHandler = ExitHandler.of(context);
    Thread thread =
        new Thread(
            () -> {
              try {
                run();
                exitHandler.container().succeed();
              } catch (Exception | Error e) {
                exitHandler.container().fail(e);
              }
            },
            "task");
    thread.start();
    return Future.succeededFuture();
  }
}
