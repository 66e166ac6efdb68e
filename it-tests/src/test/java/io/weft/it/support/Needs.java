package io.weft.it.support;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import java.util.stream.Stream;
import org.junit.jupiter.api.Assertions;
import org.junit.jupiter.api.Assumptions;

/** Skips a test that this machine cannot run. In CI, nothing may be skipped. */
public final class Needs {
  private Needs() {}

  public static void that(boolean available, String reason) {
    if (!available && "true".equals(System.getenv("CI"))) {
      Assertions.fail("CI must run this test, but it " + reason);
    }
    Assumptions.assumeTrue(available, reason);
  }

  public static void linux() {
    that(Files.exists(Path.of("/proc/self/stat")), "needs Linux");
  }

  public static Path program(String name) {
    Optional<Path> found =
        Stream.of(System.getenv("PATH").split(":"))
            .map(folder -> Path.of(folder, name))
            .filter(Files::isExecutable)
            .findFirst();
    that(found.isPresent(), "needs the program " + name);
    return found.orElseThrow();
  }
}
