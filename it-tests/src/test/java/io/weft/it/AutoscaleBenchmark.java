package io.weft.it;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.vertx.core.Vertx;
import io.vertx.core.http.HttpClient;
import io.vertx.core.http.HttpMethod;
import io.vertx.core.http.PoolOptions;
import io.weft.it.support.Api;
import io.weft.it.support.Eventually;
import io.weft.it.support.Figure;
import io.weft.it.support.Figures;
import io.weft.it.support.Ports;
import io.weft.it.support.ScalingChart;
import io.weft.it.support.Weft;
import io.weft.it.verticles.Limited;
import java.io.IOException;
import java.nio.file.Files;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Queue;
import java.util.Random;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/**
 * Drives a service from no load to ten times one instance's capacity and back. Requests arrive at
 * random, whether or not the earlier ones have been answered.
 */
@Tag("benchmark")
class AutoscaleBenchmark {
  private static final int CAPACITY_PER_SECOND = Limited.WORKERS * 1000 / Limited.WORK_MILLIS;

  /** So many seconds of so many times one instance's capacity. */
  private record Stage(int seconds, int load) {}

  private static final List<Stage> STAGES =
      List.of(
          new Stage(10, 0),
          new Stage(15, 1),
          new Stage(15, 2),
          new Stage(15, 4),
          new Stage(15, 7),
          new Stage(70, 10),
          new Stage(40, 6),
          new Stage(40, 3),
          new Stage(40, 1),
          new Stage(45, 0));

  @RegisterExtension final Weft weft = new Weft();
  private final Vertx vertx = Vertx.vertx();
  private final Queue<Double> latenciesMillis = new ConcurrentLinkedQueue<>();
  private final Queue<String> failures = new ConcurrentLinkedQueue<>();
  private final AtomicInteger open = new AtomicInteger();
  private volatile int load;

  @AfterEach
  void close() {
    vertx.close().await();
  }

  @Test
  void theCountFollowsTheLoad() throws IOException {
    int port = Ports.free();
    Api api = weft.dev();
    weft.deploy(
            "site",
            Limited.class,
            "--instances 0 --cpus 0.05 --expose " + port,
            "--autoscale",
            "{min: 0, max: 20, requests: 7, idle: 30s}")
        .exitsWith(0);
    sendRequests(port);

    long startNanos = System.nanoTime();
    List<ScalingChart.Point> points = new ArrayList<>();
    List<Integer> counts = new ArrayList<>(List.of(0));
    for (Stage stage : STAGES) {
      load = stage.load();
      Eventually.lasts(
          Duration.ofSeconds(stage.seconds()),
          () -> {
            JsonNode service = api.get("/apps/site").at("/rollout/services/0");
            points.add(
                new ScalingChart.Point(
                    (System.nanoTime() - startNanos) / 1e9, load, service.get("ready").asInt()));
            if (service.get("instances").asInt() != counts.get(counts.size() - 1)) {
              counts.add(service.get("instances").asInt());
            }
          });
    }

    System.out.println(weft.run("events"));
    Files.writeString(
        Files.createDirectories(Figures.folderOfBuild()).resolve("scaling.svg"),
        new ScalingChart(points).svg());
    double[] sorted = latenciesMillis.stream().mapToDouble(Double::doubleValue).sorted().toArray();
    System.out.printf("%d requests, with the counts %s%n", sorted.length, counts);
    Figure.cost(
            "Requests while the count follows the load, 99th percentile",
            "ms",
            sorted[sorted.length * 99 / 100])
        .record();
    Figure.cost("The slowest of those requests", "ms", sorted[sorted.length - 1]).record();
    assertThat(failures).isEmpty();
    assertThat(open).hasValue(0);
    int peak = counts.indexOf(Collections.max(counts));
    assertThat(counts.get(peak)).isGreaterThanOrEqualTo(10);
    assertThat(counts.subList(0, peak + 1)).as("the counts on the way up").isSorted();
    assertThat(counts.subList(peak, counts.size()))
        .as("the counts on the way down")
        .isSortedAccordingTo(Comparator.reverseOrder())
        .endsWith(0);
    assertThat(api.get("/apps/site").at("/tasks/live").asInt()).isZero();
  }

  private void sendRequests(int port) {
    long seed = Long.getLong("seed", 0);
    System.out.println("AutoscaleBenchmark -Dseed=" + seed);
    Random random = new Random(seed);
    HttpClient client = vertx.createHttpClient(new PoolOptions().setHttp1MaxSize(4000));
    AtomicLong dueNanos = new AtomicLong(System.nanoTime());
    vertx.setPeriodic(
        2,
        tick -> {
          for (int times = load; times > 0 && dueNanos.get() <= System.nanoTime(); ) {
            send(
                client,
                port,
                dueNanos.getAndAdd(
                    (long) (random.nextExponential() * 1e9 / (times * CAPACITY_PER_SECOND))));
          }
          if (load == 0) {
            dueNanos.set(System.nanoTime());
          }
        });
  }

  private void send(HttpClient client, int port, long dueNanos) {
    open.incrementAndGet();
    client
        .request(HttpMethod.GET, port, "127.0.0.1", "/")
        .compose(
            request ->
                request
                    .send()
                    .compose(
                        response ->
                            response.body().map(body -> response.statusCode() + " " + body)))
        .onComplete(
            (answer, failure) -> {
              open.decrementAndGet();
              latenciesMillis.add((System.nanoTime() - dueNanos) / 1e6);
              if (!"200 done".equals(answer)) {
                failures.add(failure == null ? answer : failure.toString());
              }
            });
  }
}
