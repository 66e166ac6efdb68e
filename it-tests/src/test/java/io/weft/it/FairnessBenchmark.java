package io.weft.it;

import static io.weft.it.support.Timing.millis;
import static io.weft.it.support.Timing.rounds;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.weft.api.Resources;
import io.weft.api.Sizes;
import io.weft.it.support.Api;
import io.weft.it.support.Eventually;
import io.weft.it.support.Figure;
import io.weft.it.support.HandMadeCluster;
import io.weft.it.support.StandInNodes;
import io.weft.it.support.Weft;
import io.weft.nm.NodeManagerSettings;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetSocketAddress;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Random;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.LongAdder;
import java.util.stream.DoubleStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/**
 * How much Bob notices of Alice, while she loads a ResourceManager that has a heap of 512 MiB. His
 * tasks run on a real node. Hers go to stand-ins, so that only the ResourceManager is contended.
 */
@Tag("benchmark")
class FairnessBenchmark {
  private static final int JOBS = 10;
  private static final int CAPPED_TASKS = 20_000;
  private static final int VARIABLE_BYTES = 100 * 1024;
  private static final int FOLLOWED_TASKS = 40_000;
  private static final int FOLLOWERS = 2000;
  private static final int FLOODERS = 200;
  private static final int STALLED = 2000;
  private static final int COMMANDS = 7;
  private static final int SUBMITS = 30;
  private static final int WARM_UP_SUBMITS = 100;

  /** Too small for Bob's tasks. */
  private static final Resources STAND_IN = Resources.of(250 * Sizes.MIB, 250).with("slot", 250);

  @RegisterExtension final Weft weft = new Weft();
  private Api admin;
  private Api alice;
  private Api bob;

  /** Bob's times: of the whole command, and from a submit over HTTP to its end. */
  private record Latency(double[] commands, double[] submits) {
    Latency and(Latency other) {
      return new Latency(concat(commands, other.commands), concat(submits, other.submits));
    }

    void record(String load, Latency quiet) {
      Figure.cost("A second user's weft run, beside " + load, "ms", commands)
          .against("a quiet cluster", quiet.commands)
          .target(1 / 3.0)
          .record();
      Figure.cost("A second user's submit to finished, beside " + load, "ms", submits)
          .against("a quiet cluster", quiet.submits)
          .record();
    }

    private static double[] concat(double[] first, double[] second) {
      return DoubleStream.concat(DoubleStream.of(first), DoubleStream.of(second)).toArray();
    }
  }

  @Test
  void aSecondUserBesideLargeLaunchesAndManyFollowers() throws Exception {
    String usual = weft.env.get("WEFT_JAVA_OPTS");
    weft.env.put("WEFT_JAVA_OPTS", usual + " -Xmx512m");
    HandMadeCluster cluster = new HandMadeCluster(weft, "");
    weft.env.put("WEFT_JAVA_OPTS", usual);
    cluster.startNode("node1", "cpus: 4").awaitReady();
    admin = cluster.api();
    alice = admin.as("alice");
    bob = admin.as("bob");
    weft.env.put("WEFT_TOKEN", bob.token());

    try (StandInNodes nodes =
        new StandInNodes(NodeManagerSettings.read(weft.path("node1.yaml")), 4, STAND_IN)) {
      rounds(WARM_UP_SUBMITS, 1, () -> millis(this::submitTrue));
      Latency before = measure();
      Latency launches = besideLargeLaunches(nodes);
      Latency followers = besideFollowers();
      Latency tokenless = besideTokenless();
      Latency quiet = before.and(measure());
      launches.record("large launches", quiet);
      followers.record("2,000 followers", quiet);
      tokenless.record("a flood without a token", quiet);
    }
    assertThat(admin.get("/apps/app-1").get("user").asText())
        .as("Bob's oldest app is still there")
        .isEqualTo("bob");
  }

  /** Each of her jobs is taken, or refused with the name of the limit. */
  private Latency besideLargeLaunches(StandInNodes nodes) {
    Random random = new Random(1);
    List<String> taken = new ArrayList<>();
    for (int job = 0; job < JOBS; job++) {
      byte[] noise = new byte[VARIABLE_BYTES / 4 * 3];
      random.nextBytes(noise);
      String keys =
          "maxParallel: 4, env: {BIG: '" + Base64.getEncoder().encodeToString(noise) + "'}";
      HttpResponse<String> reply = alice.send("POST", "/apps", spec(CAPPED_TASKS, keys));
      if (reply.statusCode() == 201) {
        taken.add(Api.parse(reply.body()).get("id").asText());
      } else {
        assertThat(reply.body()).contains("users.maxState");
      }
    }
    Eventually.holds(() -> assertThat(nodes.launches()).isGreaterThan(100));
    Latency latency = measure();

    System.out.println(taken.size() + " jobs were taken, and ran " + nodes.launches() + " tasks");
    assertThat(taken)
        .isNotEmpty()
        .allMatch(app -> stateOf(app).equals("RUNNING"), "ran throughout");
    admin.killAll();
    return latency;
  }

  private Latency besideFollowers() throws IOException, InterruptedException {
    String app = alice.submit(spec(FOLLOWED_TASKS, "retries: 0"));
    Eventually.holds(Duration.ofMinutes(2), () -> assertThat(stateOf(app)).isEqualTo("SUCCEEDED"));
    LongAdder received = new LongAdder();
    List<SocketChannel> followers = new ArrayList<>();
    Thread reader;
    Latency latency;
    try (Selector reading = Selector.open()) {
      for (int number = 0; number < FOLLOWERS; number++) {
        followers.add(follow(app));
        if (number % 2 == 0) {
          followers.get(number).configureBlocking(false).register(reading, SelectionKey.OP_READ);
        }
      }
      reader = new Thread(() -> discardAll(reading, received));
      reader.start();
      latency = measure();
      reader.interrupt();
      reader.join();
    } finally {
      for (SocketChannel follower : followers) {
        follower.close();
      }
    }
    System.out.println("the followers read " + Sizes.format(received.sum()));
    assertThat(received.sum()).as("they were served").isGreaterThan(10 * Sizes.MIB);
    return latency;
  }

  /**
   * From Bob's own address, some connections stall, and others ask as fast as they are answered.
   */
  private Latency besideTokenless() throws IOException, InterruptedException {
    URI url = URI.create(bob.url());
    List<SocketChannel> stalled = new ArrayList<>();
    HttpClient http = HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
    LongAdder answers = new LongAdder();
    ExecutorService flood = Executors.newFixedThreadPool(FLOODERS);
    try {
      for (int number = 0; number < STALLED; number++) {
        stalled.add(SocketChannel.open(new InetSocketAddress(url.getHost(), url.getPort())));
        stalled.get(number).write(UTF_8.encode("GET /api/v1/apps HTTP/1.1\r\n"));
      }
      for (int number = 0; number < FLOODERS; number++) {
        String path = List.of("/api/v1/apps", "/health", "/ui/lib/uplot.js").get(number % 3);
        HttpRequest request =
            HttpRequest.newBuilder(url.resolve(path))
                .header("Authorization", "Bearer junk")
                .build();
        flood.execute(() -> repeat(http, request, answers));
      }
      Eventually.holds(() -> assertThat(answers.sum()).isGreaterThan(10L * FLOODERS));
      return measure();
    } finally {
      flood.shutdownNow();
      for (SocketChannel each : stalled) {
        each.close();
      }
      assertThat(flood.awaitTermination(1, TimeUnit.MINUTES)).isTrue();
    }
  }

  private static void repeat(HttpClient http, HttpRequest request, LongAdder answers) {
    while (!Thread.currentThread().isInterrupted()) {
      try {
        http.send(request, HttpResponse.BodyHandlers.discarding());
        answers.increment();
      } catch (IOException displaced) {
        System.out.println("a connection without a token was closed: " + displaced);
      } catch (InterruptedException e) {
        return;
      }
    }
  }

  private SocketChannel follow(String app) throws IOException {
    URI url = URI.create(alice.url());
    SocketChannel channel = SocketChannel.open(new InetSocketAddress(url.getHost(), url.getPort()));
    channel.write(
        UTF_8.encode(
            "GET /api/v1/apps/%s/updates HTTP/1.1\r\nHost: %s\r\nAuthorization: Bearer %s\r\n\r\n"
                .formatted(app, url.getAuthority(), alice.token())));
    return channel;
  }

  private static void discardAll(Selector reading, LongAdder received) {
    ByteBuffer buffer = ByteBuffer.allocateDirect(1 << 16);
    try {
      while (!Thread.currentThread().isInterrupted()) {
        reading.select();
        for (SelectionKey key : reading.selectedKeys()) {
          int count = ((SocketChannel) key.channel()).read(buffer.clear());
          if (count < 0) {
            key.cancel();
          } else {
            received.add(count);
          }
        }
        reading.selectedKeys().clear();
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private Latency measure() {
    return new Latency(
        rounds(0, COMMANDS, () -> millis(() -> weft.run("run", "--", "true"))),
        rounds(0, SUBMITS, () -> millis(this::submitTrue)));
  }

  /** The event stream ends once the app and all its containers have. */
  private void submitTrue() {
    String app = bob.submit("tasks: {t: {command: ['true']}}");
    String events = bob.send("GET", "/apps/" + app + "/updates", "").body().stripTrailing();
    JsonNode last = Api.parse(events.substring(events.lastIndexOf('\n') + 1));
    assertThat(last.at("/app/state").asText()).as("%s", last).isEqualTo("SUCCEEDED");
  }

  private String stateOf(String app) {
    return alice.get("/apps/" + app + "?limit=1").get("state").asText();
  }

  private static String spec(int tasks, String keys) {
    return "tasks: {t: {command: ['true'], count: %d, memory: 16MiB, resources: {slot: 1}, %s}}"
        .formatted(tasks, keys);
  }
}
