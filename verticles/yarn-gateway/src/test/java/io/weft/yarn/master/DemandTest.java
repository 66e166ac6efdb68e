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

class DemandTest implements Demand.Allocator {
  private static final Demand.Key KEY = new Demand.Key(1, 0, Resources.of(Sizes.MIB, 1));

  private final Map<String, Integer> open = new TreeMap<>();
  private final List<ContainerId> waiting = new ArrayList<>();
  private final Demand demand = new Demand(this);
  private long serial;

  @Test
  void openAsksAndHeldGrantsAlwaysAddUpToTheOutstandingCount() {
    long seed = Long.getLong("seed", 1);
    System.out.println("seed " + seed);
    Random random = new Random(seed);
    int outstanding = 0;
    for (int step = 0; step < 20_000; step++) {
      switch (random.nextInt(6)) {
        case 0 -> {
          outstanding = random.nextInt(8);
          demand.update(
              List.of(
                  request("host", random.nextInt(8)),
                  request("/rack", 7),
                  request("*", outstanding)));
        }
        case 1 -> {
          assertThat(demand.handOver()).extracting(Container::id).isEqualTo(waiting);
          outstanding -= waiting.size();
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
          .isEqualTo(outstanding);
    }
  }

  @Test
  void aGrantThatCrossesItsCancellationIsNotWanted() {
    demand.update(List.of(request("*", 1)));
    String key = open.keySet().iterator().next();
    demand.update(List.of(request("*", 0)));

    assertThat(demand.onGranted(container(key))).isFalse();
    assertThat(demand.handOver()).isEmpty();
  }

  @Override
  public String ask(Demand.Key requestKey, int count, Set<String> locations, String label) {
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
    assertThat(demand.onGranted(container)).isTrue();
  }

  private Container container(String key) {
    return new Container(
        new ContainerId(1, ++serial),
        new AppId(1),
        "node",
        KEY.size(),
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

  private static Demand.Request request(String resourceName, int count) {
    return new Demand.Request(KEY, resourceName, count, "");
  }
}
