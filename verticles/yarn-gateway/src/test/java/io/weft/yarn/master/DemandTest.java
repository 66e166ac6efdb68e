package io.weft.yarn.master;

import static org.assertj.core.api.Assertions.assertThat;

import io.weft.api.AppId;
import io.weft.api.Container;
import io.weft.api.ContainerId;
import io.weft.api.Resources;
import io.weft.api.Sizes;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import org.junit.jupiter.api.Test;

class DemandTest implements Demand.Supply {
  private static final Demand.Kind KIND = new Demand.Kind(1, 0, Resources.of(Sizes.MIB, 1));

  private final Map<String, Integer> open = new TreeMap<>();
  private final List<ContainerId> waiting = new ArrayList<>();
  private final Demand demand = new Demand(this);
  private long serial;

  @Test
  void whatIsAskedOrWaitsIsAlwaysWhatTheMasterIsOwed() {
    long seed = Long.getLong("seed", 1);
    System.out.println("seed " + seed);
    Random random = new Random(seed);
    int owed = 0;
    for (int step = 0; step < 20_000; step++) {
      switch (random.nextInt(6)) {
        case 0 -> {
          owed = random.nextInt(8);
          demand.update(List.of(row("host", random.nextInt(8)), row("/rack", 7), row("*", owed)));
        }
        case 1 -> {
          assertThat(demand.handOver()).extracting(Container::id).isEqualTo(waiting);
          owed -= waiting.size();
          waiting.clear();
        }
        case 2 -> {
          if (!waiting.isEmpty()) {
            assertThat(demand.withdraw(waiting.remove(random.nextInt(waiting.size())))).isTrue();
          }
        }
        default -> open.keySet().stream().findFirst().ifPresent(this::grant);
      }
      assertThat(waiting.size() + open.values().stream().mapToInt(count -> count).sum())
          .as("step %d", step)
          .isEqualTo(owed);
    }
  }

  @Test
  void aGrantThatCrossesItsCancellationIsNotWanted() {
    demand.update(List.of(row("*", 1)));
    String key = open.keySet().iterator().next();
    demand.update(List.of(row("*", 0)));

    assertThat(demand.granted(container(key))).isFalse();
    assertThat(demand.handOver()).isEmpty();
  }

  @Override
  public String ask(Demand.Kind kind, int count, Set<String> places, String label) {
    open.put("ask" + ++serial, count);
    return "ask" + serial;
  }

  @Override
  public void cancel(String key) {
    assertThat(open.remove(key)).isNotNull();
  }

  @Override
  public void release(ContainerId container) {
    assertThat(waiting.remove(container)).isTrue();
  }

  private void grant(String key) {
    Container container = container(key);
    open.compute(key, (same, count) -> count == 1 ? null : count - 1);
    waiting.add(container.id());
    assertThat(demand.granted(container)).isTrue();
  }

  private Container container(String key) {
    return new Container(
        new ContainerId(1, ++serial),
        new AppId(1),
        "node",
        KIND.size(),
        key,
        null,
        null,
        null,
        false,
        null,
        0,
        null,
        null);
  }

  private static Demand.Row row(String place, int count) {
    return new Demand.Row(KIND, place, count, "");
  }
}
