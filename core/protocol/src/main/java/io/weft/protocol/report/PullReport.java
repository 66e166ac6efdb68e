package io.weft.protocol.report;

import io.weft.api.Sizes;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * How far a node is with the image that a container waits for.
 *
 * @param totalBytes 0 while it is unknown
 * @param note what goes on besides a download, such as "unpacking"; or null
 */
public record PullReport(String image, long doneBytes, long totalBytes, @Nullable String note) {
  /** How an app's message begins while one of its containers waits for an image. */
  static final String PULLING = "pulling ";

  /** For example {@code pulling python:3.13: 12 MiB of 48 MiB}. */
  public String describe() {
    List<String> details = new ArrayList<>();
    if (totalBytes > 0) {
      details.add(Sizes.format(doneBytes) + " of " + Sizes.format(totalBytes));
    } else if (doneBytes > 0) {
      details.add(Sizes.format(doneBytes));
    }
    if (note != null) {
      details.add(note);
    }
    return PULLING + image + (details.isEmpty() ? "" : ": " + String.join(", ", details));
  }
}
