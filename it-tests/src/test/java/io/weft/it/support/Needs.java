package io.weft.it.support;

import com.fasterxml.jackson.databind.JsonNode;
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

  /** That this node holds its containers in cgroups with every controller. */
  public static void cgroups(JsonNode node) {
    String isolation = node.required("isolation").asText();
    that(isolation.matches("cgroup v."), "needs root, or cgroups of its own: " + isolation);
  }

  /** That the cluster's nodes run every user's work. */
  public static void otherUsers(Api api) {
    that(
        Api.items(api.get("/nodes")).stream().allMatch(node -> node.required("onlyUser").isNull()),
        "needs root or a sandbox, for another user's work");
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
