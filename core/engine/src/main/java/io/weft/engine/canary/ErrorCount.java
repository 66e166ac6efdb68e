package io.weft.engine.canary;

import io.weft.protocol.traffic.Traffic;
import java.util.Locale;

/** How many of some requests have failed. */
record ErrorCount(long requests, long errors) {
  static final ErrorCount NONE = new ErrorCount(0, 0);

  static ErrorCount of(Traffic traffic) {
    return new ErrorCount(traffic.requests(), traffic.errors());
  }

  ErrorCount plus(ErrorCount other) {
    return new ErrorCount(requests + other.requests, errors + other.errors);
  }

  ErrorCount minus(ErrorCount earlier) {
    return new ErrorCount(requests - earlier.requests, errors - earlier.errors);
  }

  double rate() {
    return (double) errors / (double) requests;
  }

  /** As in "41 of 203 requests (20.2%)". The unit begins with a space, or is empty. */
  String describe(String unit) {
    return String.format(Locale.ROOT, "%d of %d%s (%.1f%%)", errors, requests, unit, 100 * rate());
  }
}
