package io.weft.sdk;

import static java.util.Objects.requireNonNull;

import io.vertx.core.Future;
import io.vertx.core.VerticleBase;
import io.weft.sdk.internal.ExitHandler;

/** A verticle that does one piece of work, and then ends its container. */
public abstract class TaskVerticle extends VerticleBase {
  /**
   * Runs on a thread of its own, and so may block. If it throws, the task fails with that as its
   * message.
   */
  protected abstract void run() throws Exception;

  /** Its place in its group, from 0. */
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
