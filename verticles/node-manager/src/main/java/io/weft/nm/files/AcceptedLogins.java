package io.weft.nm.files;

import io.weft.api.Image;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/**
 * The hashes of the latest logins with which a registry has served one cached image. Having no
 * login counts as one. They are no part of the image's key, since any process can see a mount's
 * path, and could guess a password from it. If writes collide, a login is only checked once more.
 * This blocks.
 */
record AcceptedLogins(Path file) {
  private static final int MAX_LOGINS = 16;

  boolean contains(Image image) throws IOException {
    return image.archive() != null || read().contains(hashOf(image));
  }

  void add(Image image) throws IOException {
    Files.write(
        file,
        Stream.concat(Stream.of(hashOf(image)), read().stream())
            .distinct()
            .limit(MAX_LOGINS)
            .toList());
  }

  private List<String> read() throws IOException {
    return Files.exists(file) ? Files.readAllLines(file) : List.of();
  }

  private static String hashOf(Image image) {
    return Downloads.hash(image.user() == null ? "" : image.user() + ":" + image.password());
  }
}
