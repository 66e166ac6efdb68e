package io.weft.api;

import org.jspecify.annotations.Nullable;

/**
 * What a master says of its app.
 *
 * @param fraction from 0 to 1
 * @param status a line for people, which is cut if it is long
 * @param link an HTTP URL with more, or null
 */
public record AppProgress(double fraction, String status, @Nullable String link) {
  public AppProgress {
    Checks.require(fraction >= 0 && fraction <= 1, "progress is from 0 to 1, not " + fraction);
    status = Messages.shortened(status);
    Checks.require(
        link == null || link.matches("https?://\\p{Graph}{1,2000}"),
        "a link begins with http:// or https://, and has no spaces");
  }
}
