package io.weft.it;

import static org.assertj.core.api.Assertions.assertThat;

import io.weft.it.support.Eventually;
import io.weft.it.support.Figure;
import io.weft.it.support.Needs;
import io.weft.it.support.Ports;
import io.weft.it.support.Release;
import io.weft.it.support.Running;
import io.weft.it.support.Weft;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.ToDoubleFunction;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What a NodeManager costs to start and to keep, beside one of release 0.1.0. */
@Tag("benchmark")
class NodeFootprintBenchmark {
  private static final int STARTS = 7;
  private static final Duration REST = Duration.ofSeconds(4);

  /** {@code privateMib} leaves out the pages that are files' own, which the kernel can drop. */
  private record Sample(double startMillis, double residentMib, double privateMib) {}

  @RegisterExtension final Weft ours = new Weft();
  @RegisterExtension final Weft released = new Weft();

  /**
   * Each start is a first one, in an empty folder. The first pairs only warm the ResourceManagers.
   */
  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void startAndIdleMemory(boolean tls) throws IOException {
    Needs.linux();
    released.distribution = Release.first(released).distribution();
    startManager(ours, tls);
    startManager(released, tls);
    List<Sample> now = new ArrayList<>();
    List<Sample> then = new ArrayList<>();
    for (int round = 0; round < 2 + STARTS; round++) {
      now.add(sample(ours, "node" + round));
      then.add(sample(released, "node" + round));
    }

    String mode = tls ? ", with TLS" : ", without TLS";
    record("A node's start until healthy" + mode, "ms", now, then, Sample::startMillis);
    record("An idle node's resident memory" + mode, "MiB", now, then, Sample::residentMib);
    record("An idle node's private memory" + mode, "MiB", now, then, Sample::privateMib);
  }

  private static void startManager(Weft weft, boolean tls) throws IOException {
    weft.run("init", "--host", "127.0.0.1", "--port", "" + Ports.freeRange(3));
    for (String file : List.of("home/rm.yaml", "home/nm.yaml")) {
      weft.write(file, Files.readString(weft.path(file)).replace("tls: true", "tls: " + tls));
    }
    String url = weft.start("start", "rm", "--config", "home/rm.yaml").awaitReady();
    weft.write("home/client.yaml", "url: " + url + "\ntokenFile: rm/admin.token\n");
  }

  /** A node prints its line once the ResourceManager has welcomed it, with its health checked. */
  private static Sample sample(Weft weft, String id) throws IOException {
    weft.write(
        "home/node.yaml",
        Files.readString(weft.path("home/nm.yaml")).replace("dataDir: nm", "dataDir: " + id)
            + Weft.AS_TESTER
            + "id: "
            + id);
    long beganAtMillis = System.currentTimeMillis();
    Running node = weft.start("start", "nm", "--config", "home/node.yaml");
    node.awaitReady();
    // Polling would add up to its interval.
    long millis = Files.getLastModifiedTime(node.stdout()).toMillis() - beganAtMillis;
    Eventually.lasts(REST, () -> {});
    List<String> status = Files.readAllLines(Path.of("/proc/" + node.process().pid(), "status"));
    assertThat(weft.run("nodes")).containsPattern(id + " +HEALTHY");
    node.signal("TERM").finish();
    return new Sample(millis, mebibytes(status, "VmRSS:"), mebibytes(status, "RssAnon:"));
  }

  private static double mebibytes(List<String> status, String key) {
    String line = status.stream().filter(each -> each.startsWith(key)).findFirst().orElseThrow();
    return Long.parseLong(line.replaceAll("\\D", "")) / 1024.0;
  }

  private static void record(
      String name, String unit, List<Sample> now, List<Sample> then, ToDoubleFunction<Sample> of) {
    Figure.cost(name, unit, now.stream().skip(2).mapToDouble(of).toArray())
        .against("0.1.0", then.stream().skip(2).mapToDouble(of).toArray())
        .target(2)
        .record();
  }
}
