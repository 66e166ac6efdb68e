package io.weft.server;

import io.weft.container.VerticleJars;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;

/** Reads a verticle's jars as a node would, so that a command can refuse them before the upload. */
public final class UserJars {
  private UserJars() {}

  /** Throws the refusal that a node would give. Otherwise returns a notice for the user, if any. */
  public static Optional<String> check(List<Path> jars, String className) {
    return VerticleJars.check(jars, className) == VerticleJars.Contents.OLD_JACKSON
        ? Optional.of(
            "Vert.x needs Jackson 2.16, so it keeps its own beside yours; its Json then ignores annotations such as @JsonSerialize")
        : Optional.empty();
  }
}
