package io.weft.yarn.cluster;

import static java.util.Objects.requireNonNull;

import io.vertx.core.Future;
import io.weft.api.Refusal;
import io.weft.protocol.document.IoErrors;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/** Lets Hadoop's blocking threads wait for the futures of the ResourceManager. */
public final class Blocking {
  /** A call that is under way during a takeover may never be answered. */
  private static final long TIMEOUT_SECONDS = 10;

  private Blocking() {}

  public static <T> T await(Future<T> future) {
    try {
      return future
          .toCompletionStage()
          .toCompletableFuture()
          .get(TIMEOUT_SECONDS, TimeUnit.SECONDS);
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
