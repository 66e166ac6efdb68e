package io.weft.it.support;

import static org.assertj.core.api.Assertions.assertThat;

import io.vertx.core.Vertx;
import io.weft.sdk.internal.ApiClient;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.util.List;
import java.util.Map;
import java.util.UUID;

/** A ResourceManager and a NodeManager from {@code weft init}, for timing verticles' starts. */
public record OneNodeCluster(Weft weft, ApiClient api) {
  /** The node sets aside room for one spare JVM of this size. */
  public static final String SPARE_SIZE = "250MiB";

  /** A verticle of this size therefore always starts cold. */
  public static final String COLD_SIZE = "256MiB";

  public static OneNodeCluster start(Weft weft, Vertx vertx, boolean tls) throws IOException {
    weft.run(
        "init",
        "--cluster",
        "bench-" + UUID.randomUUID(),
        "--port",
        Integer.toString(Ports.free()));
    for (String file : List.of("home/rm.yaml", "home/nm.yaml")) {
      weft.write(file, Files.readString(weft.path(file)).replace("tls: true", "tls: " + tls));
    }
    weft.write(
        "home/nm.yaml",
        Files.readString(weft.path("home/nm.yaml"))
            + "containers: {spareJvmMemory: "
            + SPARE_SIZE
            + "}\n");
    Api api = weft.apiOf(weft.start("start", "rm", "--config", "home/rm.yaml"), "home/rm");
    weft.stopContainersAfterwards(weft.path("home/nm"));
    weft.start("start", "nm", "--config", "home/nm.yaml").awaitReady();
    weft.env.putAll(Map.of("WEFT_URL", api.url(), "WEFT_TOKEN", api.token()));
    return new OneNodeCluster(
        weft, new ApiClient(vertx, List.of(URI.create(api.url())), api.token()));
  }

  /** Waits until the only JVM that was started ahead has warmed up, and returns its pid. */
  public long awaitSpare() {
    long pid =
        Eventually.gives(
                () -> Processes.spareJvmsIn(weft.path("home/nm")),
                spares -> assertThat(spares).hasSize(1))
            .get(0);
    Processes.awaitIdle(pid);
    return pid;
  }
}
