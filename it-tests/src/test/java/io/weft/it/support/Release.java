package io.weft.it.support;

import java.nio.file.Path;
import java.time.Duration;

/** The source tree of a released commit, which {@code .ci/release} has built. */
public record Release(Path folder) {
  private static final String COMMIT_OF_0_1_0 = "b9304e9";
  private static final Duration BUILD_TIME = Duration.ofMinutes(15);

  /** Release 0.1.0. Only the first call after {@code mvn clean} has to wait for its build. */
  public static Release first(Weft weft) {
    Needs.program("git");
    Needs.program("mvn");
    Needs.program("flock");
    Running lookUp =
        weft.exec("git", "-C", Weft.PROJECT.toString(), "cat-file", "-e", COMMIT_OF_0_1_0).finish();
    Needs.that(
        lookUp.process().exitValue() == 0,
        "needs the git history with the commit " + COMMIT_OF_0_1_0 + ". " + lookUp.err().strip());
    Running build = weft.exec(Weft.PROJECT.resolve(".ci/release").toString(), COMMIT_OF_0_1_0);
    return new Release(Path.of(build.finish(BUILD_TIME).exitsWith(0).out().strip()));
  }

  public Path distribution() {
    return folder.resolve("verticles/cli/target/weft");
  }

  /** A file of the release's examples, such as {@code primes.yaml}. */
  public String example(String name) {
    return folder.resolve("verticles/examples").resolve(name).toString();
  }
}
