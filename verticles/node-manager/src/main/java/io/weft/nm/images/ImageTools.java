package io.weft.nm.images;

import io.weft.cluster.host.Programs;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** The host's programs that pull and unpack images. */
public final class ImageTools {
  private ImageTools() {}

  /** Why this host cannot pull images, if it cannot. This starts no process. */
  public static Optional<String> missing() {
    List<String> absent =
        Stream.of("skopeo", "umoci").filter(name -> Programs.find(name).isEmpty()).toList();
    return absent.isEmpty()
        ? Optional.empty()
        : Optional.of(
            String.join(" and ", absent)
                + (absent.size() == 1 ? " is" : " are")
                + " not installed");
  }
}
