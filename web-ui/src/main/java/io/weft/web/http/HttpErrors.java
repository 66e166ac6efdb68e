package io.weft.web.http;

import io.weft.api.Refusal;
import io.weft.protocol.document.IoErrors;

/** Turns a failure into the refusal and the status that a client gets. */
public final class HttpErrors {
  private HttpErrors() {}

  public static Refusal asRefusal(Throwable cause) {
    if (cause instanceof Refusal known) {
      return known;
    }
    return IoErrors.isDiskFull(cause)
        ? Refusal.unavailable("the ResourceManager's disk is full")
        : Refusal.failed("the ResourceManager failed: " + IoErrors.describe(cause));
  }

  static int status(Refusal.Kind kind) {
    return switch (kind) {
      case INVALID -> 400;
      case UNAUTHENTICATED -> 401;
      case FORBIDDEN -> 403;
      case NOT_FOUND -> 404;
      case CONFLICT -> 409;
      case TOO_LARGE -> 413;
      case THROTTLED -> 429;
      case FAILED -> 500;
      case UNAVAILABLE -> 503;
    };
  }
}
