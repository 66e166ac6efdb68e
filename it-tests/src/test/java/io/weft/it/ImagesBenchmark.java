package io.weft.it;

import static io.weft.it.support.Timing.millis;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.vertx.core.json.JsonObject;
import io.weft.it.support.Api;
import io.weft.it.support.Figure;
import io.weft.it.support.Needs;
import io.weft.it.support.Processes;
import io.weft.it.support.Registry;
import io.weft.it.support.Weft;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.DoubleSupplier;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** What the sandbox and a cached image add to a launch, and the same image under {@code runc}. */
@Tag("benchmark")
class ImagesBenchmark {
  private static final int JOBS = Integer.getInteger("jobs", 300);
  private static final int CONTAINERS = Integer.getInteger("containers", 1000);
  private static final int ROUNDS = 3;
  private static final int RUNC_THREADS = 4;
  private static final String BARE = "without the sandbox";

  @RegisterExtension final Weft weft = new Weft("weft-images-");

  /** A {@code weft dev} of its own, so that each way of running {@code true} is equally warm. */
  private record Way(Api api, String keys) {
    /** The event stream ends once the app and all its containers have. */
    void run(int count) {
      String app =
          api.submit("tasks: {t: {command: ['true'], count: %d, %s}}".formatted(count, keys));
      String events = api.send("GET", "/apps/" + app + "/updates", "").body().stripTrailing();
      JsonNode last = Api.parse(events.substring(events.lastIndexOf('\n') + 1));
      assertThat(last.at("/app/tasks/succeeded").asInt()).as("%s", last).isEqualTo(count);
    }

    double jobMillis() {
      return millis(() -> run(1));
    }

    double rate() {
      return CONTAINERS * 1000 / millis(() -> run(CONTAINERS));
    }
  }

  @Test
  void trueWithoutTheSandboxWithItAndInAnImage() throws IOException {
    Registry.checkNeeds();
    Needs.program("runc");
    Registry registry = new Registry(weft);
    String digest = registry.push("busybox", "busybox");
    Way bare = start("bare", false, "");
    Way boxed = start("boxed", true, "");
    Way byDigest = start("digest", true, image(registry, "busybox@" + digest));
    Way byTag = start("tag", true, image(registry, "busybox"));
    List<Path> bundles = runcBundles();

    double[][] jobs =
        inTurn(
            JOBS, JOBS, bare::jobMillis, boxed::jobMillis, byDigest::jobMillis, byTag::jobMillis);
    recordJobs("in the sandbox", jobs[1], jobs[0], 1.2);
    recordJobs("in a cached image, by digest", jobs[2], jobs[0], 1.5);
    recordJobs("in a cached image, by tag", jobs[3], jobs[0], 1.5);

    double[][] rates =
        inTurn(1, ROUNDS, bare::rate, boxed::rate, byDigest::rate, () -> runcRate(bundles));
    Figure.rate("Containers a second, in the sandbox", "/s", rates[1])
        .against(BARE, rates[0])
        .record();
    Figure.rate("Containers a second, in a cached image", "/s", rates[2])
        .against("runc run on " + RUNC_THREADS + " threads", rates[3])
        .record();
    assertThat(Processes.cgroupsOf("runc")).isEmpty();
  }

  private Way start(String home, boolean sandbox, String keys) {
    weft.env.put("WEFT_HOME", weft.path(home).toString());
    weft.env.put("WEFT_SANDBOX", Boolean.toString(sandbox));
    Api api = weft.apiOf(weft.startDev("--cpus", "8"), home + "/dev/rm");
    JsonNode node = api.node("node1");
    assertThat(node.hasNonNull("noSandbox")).as("%s", node).isNotEqualTo(sandbox);
    return new Way(api, keys);
  }

  private static String image(Registry registry, String name) {
    return "image: {name: '%s', user: %s, password: {value: %s}}"
        .formatted(registry.reference(name), Registry.USER, registry.password());
  }

  private static void recordJobs(String way, double[] millis, double[] bare, double mostTimes) {
    Figure.cost("Submit to finished, " + way, "ms", millis)
        .against(BARE, bare)
        .target(1 / mostTimes)
        .record();
  }

  /**
   * Returns each sampler's samples. Each round begins with another, so that none is always first.
   */
  private static double[][] inTurn(int warmUp, int rounds, DoubleSupplier... samplers) {
    double[][] samples = new double[samplers.length][rounds];
    for (int round = -warmUp; round < rounds; round++) {
      for (int turn = 0; turn < samplers.length; turn++) {
        int next = Math.floorMod(round + turn, samplers.length);
        samples[next][Math.max(0, round)] = samplers[next].getAsDouble();
      }
    }
    return samples;
  }

  /** One for each thread, with runc's own defaults, but on the host's network as Weft's are. */
  private List<Path> runcBundles() throws IOException {
    weft.exec("runc", "spec").exitsWith(0);
    JsonObject config = new JsonObject(Files.readString(weft.path("config.json")));
    config.getJsonObject("process").put("terminal", false).put("args", List.of("true"));
    config
        .getJsonObject("root")
        .put("path", weft.path("registry/bundle-busybox/rootfs").toString());
    JsonObject linux = config.getJsonObject("linux");
    assertThat(linux.getJsonArray("namespaces").remove(JsonObject.of("type", "network"))).isTrue();
    List<Path> bundles = new ArrayList<>();
    for (int thread = 0; thread < RUNC_THREADS; thread++) {
      String id = "weft-runc-" + UUID.randomUUID();
      linux.put("cgroupsPath", beneathOwnCgroup(id));
      bundles.add(weft.write(id + "/config.json", config.encode()).getParent());
    }
    return bundles;
  }

  /** On cgroup v2, runc puts a relative path beside its own group, and not beneath it. */
  private static String beneathOwnCgroup(String name) throws IOException {
    List<String> own = Files.readAllLines(Path.of("/proc/self/cgroup"));
    return own.size() > 1 ? name : Path.of(own.get(0).substring("0::".length()), name).toString();
  }

  private double runcRate(List<Path> bundles) {
    AtomicInteger left = new AtomicInteger(CONTAINERS);
    ExecutorService threads = Executors.newFixedThreadPool(RUNC_THREADS);
    try {
      return CONTAINERS
          * 1000
          / millis(
              () ->
                  bundles.stream()
                      .map(bundle -> CompletableFuture.runAsync(() -> runc(bundle, left), threads))
                      .toList()
                      .forEach(CompletableFuture::join));
    } finally {
      threads.shutdown();
    }
  }

  private void runc(Path bundle, AtomicInteger left) {
    ProcessBuilder run =
        new ProcessBuilder("runc", "--root", "../runc", "run", bundle.getFileName().toString())
            .directory(bundle.toFile())
            .redirectError(ProcessBuilder.Redirect.INHERIT);
    try {
      while (left.getAndDecrement() > 0) {
        assertThat(run.start().waitFor()).isZero();
      }
    } catch (IOException | InterruptedException e) {
      throw new AssertionError(e);
    }
  }
}
