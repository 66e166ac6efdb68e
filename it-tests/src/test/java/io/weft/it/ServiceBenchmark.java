package io.weft.it;

import static io.weft.it.support.OneNodeCluster.COLD_SIZE;
import static io.weft.it.support.OneNodeCluster.SPARE_SIZE;
import static io.weft.it.support.Timing.millis;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.vertx.core.Promise;
import io.vertx.core.Vertx;
import io.weft.it.support.Figure;
import io.weft.it.support.Jars;
import io.weft.it.support.OneNodeCluster;
import io.weft.it.support.PlainVertx;
import io.weft.it.support.Ports;
import io.weft.it.support.Processes;
import io.weft.it.support.Weft;
import io.weft.it.verticles.Echo;
import io.weft.it.verticles.Pinger;
import io.weft.protocol.Digests;
import io.weft.protocol.bus.InstanceRequest;
import io.weft.protocol.document.Documents;
import io.weft.protocol.document.SpecFormat;
import io.weft.protocol.report.ContainerReport;
import io.weft.sdk.internal.ApiClient;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Records what a verticle costs on Weft beside what it costs on plain Vert.x, from one run. */
@Tag("benchmark")
class ServiceBenchmark {
  private static final int WARM_UP_ROUNDS = 3;
  private static final int ROUNDS = 9;
  private static final String WARM_UP_MILLIS = "25000";

  /** Many short turns, so that a busy moment of the machine slows both alike. */
  private static final int TURNS = 41;

  private static final String TURN_MILLIS = "700";

  @RegisterExtension final Weft weft = new Weft();

  private final Vertx vertx = Vertx.vertx();
  private final List<Process> plain = new ArrayList<>();
  private OneNodeCluster cluster;
  private ApiClient api;

  @AfterEach
  void stop() {
    plain.forEach(Process::destroyForcibly);
    vertx.close().await();
  }

  @ParameterizedTest(name = "TLS: {0}")
  @ValueSource(booleans = {false, true})
  void startMemoryAndThroughput(boolean tls) throws IOException {
    cluster = OneNodeCluster.start(weft, vertx, tls);
    api = cluster.api();
    starts(tls);
    throughput(tls);
  }

  private void starts(boolean tls) throws IOException {
    String classPath = PlainVertx.coreLibraries();
    double[] cold = new double[ROUNDS];
    double[] ahead = new double[ROUNDS];
    double[] command = new double[ROUNDS];
    double[] alone = new double[ROUNDS];
    double[] memory = new double[ROUNDS];
    double[] memoryAlone = new double[ROUNDS];
    for (int round = -WARM_UP_ROUNDS; round < ROUNDS; round++) {
      int at = Math.max(0, round);
      cold[at] = deploy(() -> deployThroughApi(COLD_SIZE));
      memory[at] = residentOnceIdle(instancePid());
      kill("echo");
      command[at] =
          deploy(() -> weft.deploy("echo", Echo.class, "--memory " + COLD_SIZE).exitsWith(0));
      kill("echo");
      alone[at] = millis(() -> startPlain(classPath, PlainVertx.Alone.class));
      memoryAlone[at] = residentOnceIdle(plain.get(0).pid());
      plain.remove(0).destroyForcibly().onExit().join();

      List<Long> spares = Processes.spareJvmsIn(weft.path("home/nm"));
      ahead[at] = deploy(() -> deployThroughApi(SPARE_SIZE));
      assertThat(round < 0 || spares.contains(instancePid())).as("it took a spare").isTrue();
      kill("echo");
      cluster.awaitSpare();
    }
    String rival = "a plain Vert.x JVM";
    Figure fromCold =
        Figure.cost("Deploy to first reply" + variant(tls), "ms", cold).against(rival, alone);
    Figure fromSpare =
        Figure.cost("Deploy on a JVM started ahead" + variant(tls), "ms", ahead)
            .against(rival, alone);
    (tls ? fromCold : fromCold.target(1 / 1.5)).record();
    (tls ? fromSpare : fromSpare.limit(100)).record();
    Figure.cost("Deploy by a whole weft process" + variant(tls), "ms", command)
        .against(rival, alone)
        .record();
    Figure.cost("An idle verticle's memory" + variant(tls), "MiB", memory)
        .against(rival, memoryAlone)
        .record();
  }

  /** Returns the time to the first reply. The jar is new, so it has to be uploaded and fetched. */
  private double deploy(Runnable way) {
    Jars.write(
        weft.path("tests.jar"),
        Jars.verticles(),
        Map.of("salt", UUID.randomUUID().toString().getBytes(UTF_8)));
    return millis(
        () -> {
          way.run();
          assertThat(request("echo", "echo", "hi")).isEqualTo("hi");
        });
  }

  private long instancePid() {
    return api.app("echo", null).await().containers().get(1).pid();
  }

  private void throughput(boolean tls) throws IOException {
    weft.deploy("echo", Echo.class, "--bus bench").exitsWith(0);
    weft.deploy("ping", Pinger.class, "--bus bench").exitsWith(0);
    String libraries = Weft.DISTRIBUTION.resolve("lib/*").toString();
    String port = Integer.toString(Ports.free());
    startPlain(libraries, PlainVertx.Clustered.class, "echo", port, Boolean.toString(tls));
    Process pinger =
        startPlain(libraries, PlainVertx.Clustered.class, "ping", port, Boolean.toString(tls));
    request("ping", "ping", WARM_UP_MILLIS);
    ask(pinger, WARM_UP_MILLIS);

    double[] rates = new double[TURNS];
    double[] plainRates = new double[TURNS];
    for (int round = 0; round < TURNS; round++) {
      rates[round] = Double.parseDouble(request("ping", "ping", TURN_MILLIS));
      plainRates[round] = Double.parseDouble(ask(pinger, TURN_MILLIS));
    }
    Figure.rate("Requests between two verticles" + variant(tls), "a second", rates)
        .against("clustered Vert.x", plainRates)
        .record();
  }

  private static String variant(boolean tls) {
    return tls ? ", with TLS" : "";
  }

  private void deployThroughApi(String memory) {
    String sha256;
    try {
      sha256 = Digests.sha256(weft.path("tests.jar"));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    String spec =
        "{name: echo, services: {a: {verticle: %s, memory: %s, jar: {name: a.jar, sha256: %s}}}}"
            .formatted(Echo.class.getName(), memory, sha256);
    api.upload(weft.path("tests.jar"), sha256, sent -> {}).await();
    api.submit(SpecFormat.readUploaded(Documents.parse("spec", spec.getBytes(UTF_8))), sha256)
        .await();
    Promise<Void> ready = Promise.promise();
    api.follow(
            "echo",
            update -> {
              if (update.containers().stream().anyMatch(ContainerReport::ready)) {
                ready.tryComplete();
              }
            })
        .onComplete(ended -> ready.tryFail("it ended"));
    ready.future().await();
  }

  private void kill(String app) {
    api.kill(app).compose(killed -> api.follow(app, update -> {})).await();
  }

  private String request(String app, String address, String body) {
    return api.request(app, new InstanceRequest.Request(address, body, false, 90_000))
        .await()
        .text();
  }

  private Process startPlain(String libraries, Class<?> main, String... args) {
    Process process = PlainVertx.start(libraries, main, args);
    plain.add(process);
    return process;
  }

  private static String ask(Process process, String line) throws IOException {
    process.outputWriter().append(line).append('\n').flush();
    return process.inputReader().readLine();
  }

  /** In MiB. It includes the JDK's files, which all JVMs share. */
  private static double residentOnceIdle(long pid) throws IOException {
    Processes.awaitIdle(pid);
    Matcher resident =
        Pattern.compile("VmRSS:\\s*(\\d+)")
            .matcher(Files.readString(Path.of("/proc/" + pid + "/status")));
    assertThat(resident.find()).isTrue();
    return Long.parseLong(resident.group(1)) / 1024.0;
  }
}
