package io.weft.it.support;

import io.weft.it.verticles.Logins;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.LongStream;

/** An app of {@link Logins}, with the distribution's Vert.x Web as its library. */
public record SessionSite(Weft weft) {
  public static final String APP = "site";

  /** Each version is another jar. */
  public void deploy(int version, int instances) throws IOException {
    Jars.write(
        weft.path("site.jar"), Jars.verticles(), Map.of("version", new byte[] {(byte) version}));
    List<String> line =
        new ArrayList<>(List.of("deploy", "site.jar", "--verticle", Logins.class.getName()));
    line.addAll(List.of("--name", APP, "--port", "http", "--instances", "" + instances));
    line.addAll(List.of("--memory", "512MiB"));
    for (Path jar : Jars.libraries("vertx-(web|auth-common|.*bridge).*")) {
      line.addAll(List.of("--lib", jar.toString()));
    }
    weft.run(line.toArray(String[]::new));
  }

  /** Makes sessions with so many bytes of their own, which all expire after this time from now. */
  public void login(int count, int bytes, Duration lifetime) {
    ask("login", count, bytes, System.currentTimeMillis() + lifetime.toMillis());
  }

  public String ask(String verb, long... numbers) {
    String body =
        LongStream.concat(LongStream.of(numbers), LongStream.of(0))
            .mapToObj(Long::toString)
            .collect(Collectors.joining(" "));
    return weft.run("bus", "request", APP, verb + 0, body, "--timeout", "90s").strip();
  }
}
