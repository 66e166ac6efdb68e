package io.weft.it.verticles;

import io.vertx.core.Future;
import io.vertx.core.VerticleBase;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** Answers each HTTP request with its pid and that pid's namespace. */
public final class Hello extends VerticleBase {
  @Override
  public Future<?> start() throws IOException {
    String own =
        String.join(
            " ",
            Long.toString(ProcessHandle.current().pid()),
            Files.readSymbolicLink(Path.of("/proc/self/ns/pid")).toString());
    return vertx
        .createHttpServer()
        .requestHandler(request -> request.response().end(own))
        .listen(Integer.parseInt(config().getString("port")), "127.0.0.1");
  }
}
