package io.weft.api;

import org.jspecify.annotations.Nullable;

/**
 * The progress that a master reports for its app.
 *
 * @param fraction how much of the work is done, from 0 to 1
 * @param status a line of text for people; a long one is truncated
 * @param link an HTTP URL of a page with details, or null
 */
public record AppProgress(double fraction, String status, @Nullable String link) {
  public AppProgress {
    Checks.require(fraction >= 0 && fraction <= 1, "progress is from 0 to 1, not " + fraction);
    status = Messages.truncate(status);
    Checks.require(
        link == null || link.matches("https?://\\p{Graph}{1,2000}"),
        "a link begins with http:// or https://, and has no spaces");
  }
}
