package io.weft.it.support;

import io.weft.cluster.host.Disk;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Another project's published jars, which stay off the build's class path, and the tests' programs
 * for them. Its source is a folder with a pom.
 */
public record Framework(Path jars, Path programs) {
  private static final Map<Path, Framework> FETCHED = new HashMap<>();

  /** Fetches the jars and compiles the programs, once in a JVM. */
  public static synchronized Framework of(String module, String name) {
    Path base = Weft.PROJECT.resolve(module);
    return FETCHED.computeIfAbsent(
        base.resolve("src/test/frameworks").resolve(name),
        source -> build(source, base.resolve("target/frameworks").resolve(name)));
  }

  private static Framework build(Path source, Path target) {
    Framework built = new Framework(target.resolve("jars"), target.resolve("programs.jar"));
    try (Weft user = new Weft()) {
      user.exec(
              "mvn",
              "-B",
              "-q",
              "-f",
              source.toString(),
              "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy-dependencies",
              "-DincludeScope=runtime",
              "-DoutputDirectory=" + built.jars)
          .finish(Duration.ofMinutes(6))
          .exitsWith(0);
      List<String> programs =
          Disk.list(source).stream()
              .map(Path::toString)
              .filter(file -> file.endsWith(".java"))
              .toList();
      if (!programs.isEmpty()) {
        List<String> javac =
            new ArrayList<>(
                List.of(
                    tool("javac"),
                    "-J-XX:TieredStopAtLevel=1",
                    "-proc:none",
                    "-d",
                    "classes",
                    "-cp",
                    built.jars + "/*"));
        javac.addAll(programs);
        user.exec(javac.toArray(String[]::new)).exitsWith(0);
        user.exec(tool("jar"), "cf", built.programs.toString(), "-C", "classes", ".").exitsWith(0);
      }
      return built;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** A program of the JDK that runs the tests. */
  public static String tool(String name) {
    return Path.of(System.getProperty("java.home"), "bin", name).toString();
  }
}
