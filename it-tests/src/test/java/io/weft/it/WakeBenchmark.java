package io.weft.it;

import static io.weft.it.support.OneNodeCluster.COLD_SIZE;
import static io.weft.it.support.OneNodeCluster.SPARE_SIZE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.vertx.core.Vertx;
import io.weft.it.support.Eventually;
import io.weft.it.support.Figure;
import io.weft.it.support.Jars;
import io.weft.it.support.OneNodeCluster;
import io.weft.it.support.Pids;
import io.weft.it.support.PlainVertx;
import io.weft.it.support.Ports;
import io.weft.it.support.Processes;
import io.weft.it.support.Timing;
import io.weft.it.support.Weft;
import io.weft.it.verticles.Hello;
import io.weft.protocol.report.ContainerReport;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.Socket;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Records how long the first request to a sleeping verticle takes, and what sleepers cost. */
@Tag("benchmark")
class WakeBenchmark {
  private static final int WARM_UP_ROUNDS = 2;
  private static final int ROUNDS = 9;
  private static final int APPS = 4;
  private static final int SERVICES_EACH = 50;

  private static final String SERVICE =
      """
        %1$s:
          jar: tests.jar
          verticle: %2$s
          memory: %3$s
          config: {port: "${WEFT_PORT_HTTP}"}
          expose: {port: %4$d, host: %1$s}
          check: {http: /}
          autoscale: {min: 0, max: 1, requests: 10, idle: 1s}
          instances: 0
          settle: 0s
          probation: 0s
      """;

  @RegisterExtension final Weft weft = new Weft();

  private final int port = Ports.free();
  private final Vertx vertx = Vertx.vertx();
  private OneNodeCluster cluster;

  @AfterEach
  void stop() {
    vertx.close().await();
  }

  @ParameterizedTest(name = "TLS: {0}")
  @ValueSource(booleans = {false, true})
  void firstRequest(boolean tls) throws IOException {
    cluster = OneNodeCluster.start(weft, vertx, tls);
    deploy("site", service("cold", COLD_SIZE) + service("ahead", SPARE_SIZE));
    get(port, "ahead");
    double[] cold = new double[ROUNDS];
    double[] ahead = new double[ROUNDS];
    double[] alone = new double[ROUNDS];
    for (int round = -WARM_UP_ROUNDS; round < ROUNDS; round++) {
      int at = Math.max(0, round);
      String spare = Pids.toldBy(awaitRest());
      cold[at] = Timing.millis(() -> assertThat(get(port, "cold")).isNotEqualTo(spare));
      awaitRest();
      alone[at] = startPlain();
      ahead[at] = Timing.millis(() -> assertThat(get(port, "ahead")).isEqualTo(spare));
    }
    String variant = tls ? ", with TLS" : "";
    String rival = "a plain Vert.x JVM";
    Figure.cost("First request to a sleeping verticle" + variant, "ms", cold)
        .against(rival, alone)
        .target(1 / 1.5)
        .record();
    Figure.cost("First request on a JVM started ahead" + variant, "ms", ahead)
        .against(rival, alone)
        .target(2)
        .record();
  }

  @Test
  void processesOfSleepers() throws IOException {
    cluster = OneNodeCluster.start(weft, vertx, false);
    for (int app = 0; app < APPS; app++) {
      deploy(
          "app" + app,
          IntStream.range(app * SERVICES_EACH, (app + 1) * SERVICES_EACH)
              .mapToObj(number -> service("s" + number, COLD_SIZE))
              .collect(joining()));
    }
    IntStream.range(0, APPS).forEach(app -> get(port, "s" + app * SERVICES_EACH));
    IntStream.range(0, APPS).forEach(app -> awaitSleep("app" + app));

    List<Long> proxies = running("proxy").stream().map(ContainerReport::pid).toList();
    List<Long> all =
        Processes.workingIn(weft.path("home/nm/work").toRealPath()).stream()
            .map(ProcessHandle::pid)
            .toList();
    assertThat(all).containsAll(proxies);
    Figure.cost(
            "Processes of " + APPS * SERVICES_EACH + " sleeping services, besides the proxy",
            "processes",
            all.size() - proxies.size())
        .limit(0)
        .record();
  }

  private String service(String name, String memory) {
    return SERVICE.formatted(name, Hello.class.getName(), memory, port);
  }

  private void deploy(String app, String services) {
    Jars.write(weft.path("tests.jar"), Jars.verticles());
    weft.write("app.yaml", "name: " + app + "\nservices:\n" + services);
    weft.run("submit", "--wait", "app.yaml");
  }

  /** Waits until both services sleep and the spare JVM is idle, and returns that JVM's pid. */
  private long awaitRest() {
    awaitSleep("site");
    return cluster.awaitSpare();
  }

  private void awaitSleep(String app) {
    Eventually.holds(() -> assertThat(running(app)).isEmpty());
  }

  private List<ContainerReport> running(String app) {
    return cluster.api().app(app, null).await().containers().stream()
        .filter(each -> each.task() != null && each.endedAtMillis() == null)
        .toList();
  }

  /** Returns the time from the spawn to the first reply. */
  private static double startPlain() throws IOException {
    String libraries = PlainVertx.coreLibraries();
    int own = Ports.free();
    long began = System.nanoTime();
    Process process = PlainVertx.start(libraries, PlainVertx.Web.class, Integer.toString(own));
    try {
      String answerer = get(own, "plain");
      double millis = (System.nanoTime() - began) / 1e6;
      assertThat(answerer).isEqualTo(Pids.toldBy(process.pid()));
      return millis;
    } finally {
      process.destroyForcibly().onExit().join();
    }
  }

  /** Returns the pid and the namespace of the process that has answered. */
  private static String get(int port, String host) {
    try (Socket socket = new Socket(InetAddress.getLoopbackAddress(), port)) {
      String request = "GET / HTTP/1.1\r\nHost: " + host + "\r\nConnection: close\r\n\r\n";
      socket.getOutputStream().write(request.getBytes(UTF_8));
      String reply = new String(socket.getInputStream().readAllBytes(), UTF_8);
      assertThat(reply).startsWith("HTTP/1.1 200");
      return reply.substring(reply.lastIndexOf('\n') + 1);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
