package io.weft.it.support;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import com.hazelcast.config.Config;
import io.vertx.core.DeploymentOptions;
import io.vertx.core.Vertx;
import io.vertx.core.VertxOptions;
import io.vertx.core.json.JsonObject;
import io.vertx.spi.cluster.hazelcast.HazelcastClusterManager;
import io.weft.cluster.bus.ControlBus;
import io.weft.cluster.host.Network;
import io.weft.cluster.security.Tls;
import io.weft.it.verticles.Echo;
import io.weft.it.verticles.Hello;
import io.weft.it.verticles.Pinger;
import io.weft.protocol.ClusterKey;
import io.weft.rm.hazelcast.MemberConfig;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/**
 * The JVMs that Weft's instances are compared with. Each prints "ready", and then lives until its
 * input ends.
 */
public final class PlainVertx {
  private PlainVertx() {}

  /** The class path of Vert.x alone. */
  public static String coreLibraries() throws IOException {
    return Jars.libraries("(vertx-core|netty|jackson-core).*").stream()
        .map(Path::toString)
        .collect(joining(":"));
  }

  /** Starts one of these JVMs, and returns it once it is ready. */
  public static Process start(String libraries, Class<?> main, String... args) {
    List<String> command =
        new ArrayList<>(
            List.of(
                Path.of(System.getProperty("java.home"), "bin/java").toString(),
                "-Djava.util.concurrent.ForkJoinPool.common.parallelism=2",
                "-cp",
                Weft.PROJECT.resolve("it-tests/target/test-classes") + ":" + libraries,
                main.getName()));
    command.addAll(List.of(args));
    try {
      Process process =
          new ProcessBuilder(command).redirectError(ProcessBuilder.Redirect.DISCARD).start();
      assertThat(process.inputReader().readLine()).startsWith("ready");
      return process;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Serves HTTP on the port in its argument. */
  public static final class Web {
    public static void main(String[] args) throws IOException {
      Vertx vertx = Vertx.vertx();
      JsonObject config = JsonObject.of("port", args[0]);
      vertx.deployVerticle(new Hello(), new DeploymentOptions().setConfig(config)).await();
      serve(vertx);
    }
  }

  /** Deploys a verticle, and gets one reply from it. */
  public static final class Alone {
    public static void main(String[] args) throws IOException {
      Vertx vertx = Vertx.vertx();
      vertx.deployVerticle(new Echo()).await();
      vertx.eventBus().request("echo", "").await();
      serve(vertx);
    }
  }

  /**
   * Vert.x's own clustered bus on Hazelcast, with the daemons' settings, which stay on loopback.
   * The arguments are "echo" or "ping", the first member's port, and whether there is TLS.
   */
  public static final class Clustered {
    public static void main(String[] args) throws IOException {
      boolean first = args[0].equals("echo");
      int port = Integer.parseInt(args[1]);
      Network network =
          new Network(
              Network.LOOPBACK,
              Network.LOOPBACK,
              0,
              0,
              0,
              first ? port : Ports.free(),
              Boolean.parseBoolean(args[2]),
              Network.DEFAULT_CERTIFICATE_LIFE);
      ClusterKey key = new ClusterKey(new byte[ClusterKey.LENGTH_BYTES]);
      VertxOptions options = ControlBus.vertxOptions();
      Tls.of(network, key).secure(options.getEventBusOptions()).setHost(Network.LOOPBACK);
      Config config =
          MemberConfig.of(
                  "plain", network.memberPort(), List.of(Network.address(Network.LOOPBACK, port)))
              .setLiteMember(!first)
              .setProperty("hazelcast.local.localAddress", Network.LOOPBACK);

      Vertx vertx =
          Vertx.builder()
              .with(options)
              .withClusterManager(new HazelcastClusterManager(config))
              .buildClustered()
              .await();
      vertx.deployVerticle(first ? new Echo() : new Pinger()).await();
      serve(vertx);
    }
  }

  /** Each line of input goes to "ping". */
  private static void serve(Vertx vertx) throws IOException {
    System.out.println("ready ");
    BufferedReader input = new BufferedReader(new InputStreamReader(System.in, UTF_8));
    for (String line = input.readLine(); line != null; line = input.readLine()) {
      System.out.println(vertx.eventBus().request("ping", line).await().body());
    }
    System.exit(0);
  }
}
