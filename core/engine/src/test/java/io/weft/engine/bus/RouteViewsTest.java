package io.weft.engine.bus;

import static org.assertj.core.api.Assertions.assertThat;

import io.weft.api.ContainerId;
import io.weft.protocol.bus.Interest;
import io.weft.protocol.bus.RouteTable;
import io.weft.protocol.bus.RouteView;
import io.weft.protocol.bus.Routes;
import io.weft.protocol.bus.SetIndex;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Holds each instance's view against the full table, while announcements are delayed and lost. */
class RouteViewsTest {
  private static final int INSTANCES = 40;
  private static final int ROUNDS = 12;
  private static final int STEPS = 150;
  private static final String TAP = Routes.TAP + "a";
  private static final List<String> ADDRESSES =
      Stream.concat("abcdefghijklmnopqrst".chars().mapToObj(Character::toString), Stream.of(TAP))
          .toList();

  /** The registrations that have completed, and have not been changed since. */
  private final SetIndex<String, ContainerId> registered = new SetIndex<>();

  private final ModelBus bus = new ModelBus(INSTANCES);
  private Random random;

  static IntStream seeds() {
    return IntStream.range(0, 20);
  }

  @ParameterizedTest(name = "seed {0}")
  @MethodSource("seeds")
  void eachViewAgreesWithTheFullTable(int seed) {
    random = new Random(seed);
    bus.live().stream().limit(seed % 3).forEach(each -> each.released = true);
    for (int round = 0; round < ROUNDS; round++) {
      for (int step = 0; step < STEPS; step++) {
        ModelInstance instance = pick(bus.live());
        changeSomething(instance);
        injectFault(instance);
        moveMessages(pick(bus.live()));
      }
      bus.live().stream().filter(each -> !each.online).forEach(ModelInstance::connect);
      bus.flush();
      checkAtRest();
    }
    assertThat(bus.live()).anyMatch(each -> each.view.others().size() < bus.live().size() - 1);
  }

  private void changeSomething(ModelInstance instance) {
    int dice = random.nextInt(1000);
    if (dice < 150) {
      String address = pick(ADDRESSES);
      registered.remove(address, instance.id);
      instance.consume(address, random.nextInt(3));
    } else if (dice < 200 && !instance.consumers.isEmpty()) {
      String address = pick(List.copyOf(instance.consumers.keySet()));
      registered.remove(address, instance.id);
      instance.consume(address, 0);
    } else if (dice < 270) {
      instance.use(pick(ADDRESSES));
    } else if (dice < 320) {
      instance.enter(pick(List.of(Routes.Phase.values())));
    } else if (dice < 322) {
      IntStream.rangeClosed(0, Interest.MAX_ADDRESSES + 1).forEach(n -> instance.use("x" + n));
    }
  }

  private void injectFault(ModelInstance instance) {
    int dice = random.nextInt(1000);
    if (dice < 6) {
      ADDRESSES.forEach(address -> registered.remove(address, instance.id));
      bus.end(instance);
    } else if (dice < 60) {
      instance.disconnect();
    } else if (dice < 65) {
      bus.takeOver();
    } else if (!instance.online) {
      instance.connect();
    }
  }

  private void moveMessages(ModelInstance instance) {
    for (int left = random.nextInt(4); left > 0 && !instance.outbox.isEmpty(); left--) {
      bus.forward(instance);
    }
    for (int left = random.nextInt(8); left > 0 && !instance.inbox.isEmpty(); left--) {
      instance.receive();
      checkRegistrationsAreFound(instance);
    }
  }

  private void checkRegistrationsAreFound(ModelInstance instance) {
    for (String address : ADDRESSES) {
      if (instance.view.isResolved(address)) {
        Set<ContainerId> missing = new TreeSet<>(registered.get(address));
        missing.removeAll(instance.view.others().consumersOf(address));
        missing.remove(instance.id);
        assertThat(missing).as("%s at %s", address, instance.id).isEmpty();
      }
    }
  }

  private void checkAtRest() {
    RouteTable full = new RouteTable();
    Map<ContainerId, RouteView> views = new HashMap<>();
    for (ModelInstance instance : bus.live()) {
      full.apply(instance.routes());
      views.put(instance.id, instance.view);
      instance.consumers.keySet().forEach(address -> registered.add(address, instance.id));
    }
    for (ModelInstance instance : bus.live()) {
      RouteTable table = instance.view.others();
      assertThat(table.members())
          .as("no ended peer")
          .allMatch(each -> views.containsKey(each.container()));
      assertThat(instance.used)
          .allMatch(each -> instance.released || instance.view.isResolved(each));
      for (String address : ADDRESSES) {
        if (instance.released || instance.view.isResolved(address)) {
          List<Routes> expected =
              full.at(address).stream()
                  .filter(each -> !each.container().equals(instance.id))
                  .toList();
          assertThat(table.at(address)).as("%s at %s", address, instance.id).isEqualTo(expected);
          assertThat(address.equals(TAP) ? List.<Routes>of() : expected)
              .as("a consumer of %s knows that %s could choose it", address, instance.id)
              .allMatch(
                  each -> views.get(each.container()).others().member(instance.id).isPresent());
        }
      }
    }
  }

  private <T> T pick(List<T> choices) {
    return choices.get(random.nextInt(choices.size()));
  }
}
