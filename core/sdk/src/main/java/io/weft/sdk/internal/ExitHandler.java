package io.weft.sdk.internal;

import static java.util.Objects.requireNonNull;

import io.vertx.core.Completable;
import io.vertx.core.Context;

/** Lets a verticle end its container: with code 0, or with a failure as the exit's message. */
public record ExitHandler(Completable<Void> container) {
  public static ExitHandler of(Context context) {
    return requireNonNull(context.get(ExitHandler.class), "this verticle must run in a container");
  }
}
