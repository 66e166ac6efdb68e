package io.weft.nm.files;

import io.vertx.core.Future;
import java.util.Objects;
import java.util.function.Supplier;

/**
 * The failure of work on an image that one container began, and that others may have waited for.
 */
final class SharedFailure extends Exception {
  private static final long serialVersionUID = 1;

  private final transient Localizer.Request initiator;

  private SharedFailure(Localizer.Request initiator, Throwable cause) {
    super(cause);
    this.initiator = initiator;
  }

  /** Marks shared work with the container whose login and ticket it uses. */
  static <T> Future<T> begunBy(Localizer.Request initiator, Future<T> work) {
    return work.recover(cause -> Future.failedFuture(new SharedFailure(initiator, cause)));
  }

  /**
   * Waits for shared work. If that fails for a reason which may be its initiator's alone, such as a
   * stop or a wrong password, this begins or joins the work again.
   */
  static <T> Future<T> await(Localizer.Request waiter, Supplier<Future<T>> beginOrJoin) {
    return beginOrJoin
        .get()
        .recover(
            cause -> {
              if (!(cause instanceof SharedFailure failure)) {
                return Future.failedFuture(cause);
              }
              return waiter.wanted().getAsBoolean() && !failure.wouldAlsoBefall(waiter)
                  ? await(waiter, beginOrJoin)
                  : Future.failedFuture(failure.getCause());
            });
  }

  private boolean wouldAlsoBefall(Localizer.Request waiter) {
    return initiator.wanted().getAsBoolean()
        && Objects.equals(initiator.launch().image(), waiter.launch().image())
        && Proxies.variablesIn(initiator.launch().env())
            .equals(Proxies.variablesIn(waiter.launch().env()));
  }
}
