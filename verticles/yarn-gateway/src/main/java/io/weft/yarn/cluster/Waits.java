package io.weft.yarn.cluster;

import static java.util.Objects.requireNonNull;

import io.vertx.core.Future;
import io.weft.api.Refusal;
import io.weft.protocol.document.IoErrors;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/** Lets Hadoop's threads wait for the ResourceManager's. */
public final class Waits {
  /** A call that is under way when the lead ends may never be answered. */
  private static final long PATIENCE_SECONDS = 10;

  private Waits() {}

  public static <T> T on(Future<T> future) {
    try {
      return future
          .toCompletionStage()
          .toCompletableFuture()
          .get(PATIENCE_SECONDS, TimeUnit.SECONDS);
    } catch (ExecutionException e) {
      throw e.getCause() instanceof RuntimeException known
          ? known
          : Refusal.failed(IoErrors.describe(requireNonNull(e.getCause())));
    } catch (TimeoutException e) {
      throw Refusal.unavailable("the ResourceManager does not answer");
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw Refusal.unavailable("the gateway is stopping");
    }
  }
}
