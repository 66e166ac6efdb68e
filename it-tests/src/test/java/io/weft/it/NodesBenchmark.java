package io.weft.it;

import static org.assertj.core.api.Assertions.assertThat;

import io.weft.it.support.Api;
import io.weft.it.support.Eventually;
import io.weft.it.support.Figure;
import io.weft.it.support.HandMadeCluster;
import io.weft.it.support.Held;
import io.weft.it.support.Needs;
import io.weft.it.support.Running;
import io.weft.it.support.Timing;
import io.weft.it.support.Weft;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.ToDoubleFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/**
 * Real NodeManagers that each run a task: what each costs a lone ResourceManager, and the others.
 */
@Tag("benchmark")
class NodesBenchmark {
  private static final int NODES = Integer.getInteger("nodes", 100);
  private static final int STARTS_AT_ONCE = 4;
  private static final Duration SETTLING = Duration.ofSeconds(15);
  private static final Duration WINDOW = Duration.ofSeconds(3);
  private static final int WINDOWS = 5;

  /** What some threads have used: their cpu time, and the bytes that they read and wrote. */
  private record Used(double cpuMillis, double bytes) {
    static final Used NONE = new Used(0, 0);

    Used plus(Used other, double factor) {
      return new Used(cpuMillis + factor * other.cpuMillis, bytes + factor * other.bytes);
    }
  }

  /** What the ResourceManager and one node use in a second. */
  private record Rates(Used manager, Used node) {}

  @RegisterExtension final Weft weft = new Weft();
  private final List<Running> nodes = new ArrayList<>();
  private HandMadeCluster cluster;
  private long manager;

  @Test
  void whatEachNodeCosts() {
    Needs.linux();
    cluster = new HandMadeCluster(weft, "");
    manager = cluster.api().get("/cluster").at("/resourceManagers/0/pid").asLong();
    growTo(1);
    List<Rates> one = rates();
    Held heldForOne = Held.by(weft, manager);
    growTo(NODES);
    List<Rates> all = rates();
    Held heldForAll = Held.by(weft, manager);
    assertThat(Api.field(Api.items(cluster.api().get("/nodes")), "state"))
        .hasSize(NODES)
        .containsOnly("HEALTHY");

    assertThat(nodes).filteredOn(node -> node.err().contains("has no ResourceManager")).isEmpty();
    assertThat(
            Api.items(cluster.api().get("/apps")).stream()
                .mapToInt(app -> app.at("/tasks/live").asInt())
                .sum())
        .isEqualTo(NODES);
    Figure.rate("Real NodeManagers, each with a task", "nodes", NODES).limit(100).record();

    String each = "Each of " + NODES + " real nodes, ";
    for (Map.Entry<String, ToDoubleFunction<Held>> kind :
        List.<Map.Entry<String, ToDoubleFunction<Held>>>of(
            Map.entry("KiB of heap", Held::heapKib),
            Map.entry("threads", Held::threads),
            Map.entry("descriptors", Held::descriptors))) {
      double more =
          kind.getValue().applyAsDouble(heldForAll) - kind.getValue().applyAsDouble(heldForOne);
      Figure.cost(
              each + "in the ResourceManager's " + kind.getKey().replace("KiB of ", ""),
              kind.getKey(),
              more / (NODES - 1))
          .record();
    }
    recordEach(each + "in the ResourceManager", one, all, Rates::manager);
    Figure.cost(
            "An idle node's own cpu, among " + NODES,
            "ms a second",
            samples(all, rates -> rates.node().cpuMillis()))
        .against("alone", samples(one, rates -> rates.node().cpuMillis()))
        .record();
    Figure.cost(
            "An idle node's own traffic, among " + NODES,
            "bytes a second",
            samples(all, rates -> rates.node().bytes()))
        .against("alone", samples(one, rates -> rates.node().bytes()))
        .record();
    nodes.forEach(node -> node.process().destroy());
  }

  /** Adds nodes a few at a time, since they share the cores, and gives each a task. */
  private void growTo(int count) {
    while (nodes.size() < count) {
      List<Running> starting =
          IntStream.range(nodes.size(), Math.min(count, nodes.size() + STARTS_AT_ONCE))
              .mapToObj(number -> cluster.startNode("node" + number, "resources: {slot: 1}"))
              .toList();
      nodes.addAll(starting);
      starting.forEach(Running::awaitReady);
      String app =
          cluster
              .api()
              .submit(
                  "tasks: {a: {command: [sleep, 1h], resources: {slot: 1}, count: "
                      + starting.size()
                      + "}}");
      cluster.api().awaitRunning(app, starting.size());
    }
    Eventually.lasts(SETTLING, () -> {});
  }

  private List<Rates> rates() {
    return Stream.generate(
            () -> {
              Rates before = used();
              double seconds = Timing.millis(() -> Eventually.lasts(WINDOW, () -> {})) / 1000;
              Rates after = used();
              Function<Function<Rates, Used>, Used> rate =
                  part ->
                      Used.NONE.plus(part.apply(after).plus(part.apply(before), -1), 1 / seconds);
              return new Rates(rate.apply(Rates::manager), rate.apply(Rates::node));
            })
        .limit(WINDOWS)
        .toList();
  }

  private Rates used() {
    return new Rates(usedBy(manager), usedBy(nodes.get(0).process().pid()));
  }

  private static Used usedBy(long pid) {
    Used sum = Used.NONE;
    for (File thread : new File("/proc/" + pid + "/task").listFiles()) {
      try {

        long nanos =
            Long.parseLong(Files.readString(thread.toPath().resolve("schedstat")).split(" ")[0]);
        long bytes =
            Files.readAllLines(thread.toPath().resolve("io")).stream()
                .filter(line -> line.matches("[rw]char: .*"))
                .mapToLong(line -> Long.parseLong(line.split(" ")[1]))
                .sum();
        sum = sum.plus(new Used(nanos / 1e6, bytes), 1);
      } catch (IOException ended) {
        // A thread that ends spoils one window, which the median leaves out.
      }
    }
    return sum;
  }

  /** What all nodes add to the first, for each. */
  private static void recordEach(
      String where, List<Rates> one, List<Rates> all, Function<Rates, Used> part) {
    Function<ToDoubleFunction<Used>, double[]> added =
        amount -> {
          ToDoubleFunction<Rates> total = rates -> amount.applyAsDouble(part.apply(rates));
          double base = Timing.median(samples(one, total));
          return samples(all, rates -> (total.applyAsDouble(rates) - base) / (NODES - 1));
        };
    Figure.cost(where + ": idle cpu", "ms a second", added.apply(Used::cpuMillis)).record();
    Figure.cost(where + ": traffic", "bytes a second", added.apply(Used::bytes)).record();
  }

  private static double[] samples(List<Rates> windows, ToDoubleFunction<Rates> amount) {
    return windows.stream().mapToDouble(amount).toArray();
  }
}
