package io.weft.engine.bus;

import static org.assertj.core.api.Assertions.assertThat;

import io.weft.protocol.bus.RouteView;
import io.weft.protocol.bus.Routes;
import java.util.List;
import org.junit.jupiter.api.Test;

class RouteRelayTest {
  private static final int LARGE = RouteRelay.SMALL_BUS + 1;

  /** At the larger size, the two databases have so many watchers that they get all routes. */
  @Test
  void anInstanceCostsLittleMoreInAServiceOfTenTimesTheSize() {
    ModelBus usual = startAndStop(50);
    ModelBus tenfold = startAndStop(500);

    assertThat(usual.updates / 50).isBetween(4L, 10L);
    assertThat(tenfold.updates / 500).isBetween(4L, 15L);
    assertThat(tenfold.updateBytes / 500).isLessThan(2 * usual.updateBytes / 50);
  }

  @Test
  void onlyOnASmallBusAnInstanceHasRoutesThatItHasNotUsed() {
    for (int size : List.of(RouteRelay.SMALL_BUS, LARGE)) {
      ModelBus bus = connected(size);
      bus.live().get(0).consume("work", 1);
      bus.flush();

      RouteView view = bus.live().get(1).view;
      assertThat(view.isResolved("work")).isEqualTo(size < LARGE);
      assertThat(view.others().size()).isEqualTo(size < LARGE ? size - 1 : 0);
    }
  }

  @Test
  void anInstanceLearnsNoOtherAddressOfItsPeers() {
    ModelBus bus = connected(LARGE);
    ModelInstance consumer = bus.live().get(0);
    ModelInstance sender = bus.live().get(1);
    sender.use("work");
    consumer.consume("work", 1);
    bus.flush();
    long before = bus.updates;

    consumer.consume("other", 1);
    bus.flush();

    assertThat(bus.updates).isEqualTo(before);
    assertThat(sender.view.others().addressesOf(consumer.id)).containsExactly("work");
  }

  @Test
  void anInstanceWithTooManyPeersGetsAllRoutesAndItsMemoryIsReleased() {
    ModelBus bus = new ModelBus(Subscriptions.MAX_PEERS + 3);
    bus.live().forEach(ModelInstance::connect);
    ModelInstance consumer = bus.live().get(0);
    ModelInstance bystander = bus.live().get(1);
    consumer.consume("work", 1);
    bus.live().stream().skip(3).forEach(each -> each.use("work"));
    bus.flush();
    long atTheLimit = bus.chargedBytes();
    assertThat(consumer.hasAllRoutes()).isFalse();

    bus.live().get(2).use("work");
    bus.flush();

    assertThat(bus.live()).filteredOn(ModelInstance::hasAllRoutes).containsExactly(consumer);
    assertThat(bystander.view.others().member(consumer.id)).isPresent();
    assertThat(bus.chargedBytes()).isPositive().isLessThan(atTheLimit);
    bus.live().forEach(bus::end);
    ModelBus silent = new ModelBus(Subscriptions.MAX_PEERS + 3);
    silent.live().forEach(silent::end);
    assertThat(bus.chargedBytes()).isEqualTo(silent.chargedBytes());
  }

  @Test
  void afterATakeoverAFirstUseWaitsForTheOtherInstancesButNotForEver() {
    ModelBus bus = connected(LARGE);
    ModelInstance sender = bus.live().get(0);
    bus.takeOver();
    bus.live().stream().limit(LARGE - 1).forEach(ModelInstance::connect);
    sender.use("work");
    bus.flush();

    bus.elapse(RouteRelay.RECOVERY_MILLIS);
    bus.flush();
    assertThat(sender.view.isResolved("work")).isFalse();

    bus.elapse(500);
    bus.flush();
    assertThat(sender.view.isResolved("work")).isTrue();
  }

  private static ModelBus connected(int size) {
    ModelBus bus = new ModelBus(size);
    bus.live().forEach(ModelInstance::connect);
    bus.flush();
    return bus;
  }

  /** Two instances are databases. Each of the others consumes "work", and sends to them. */
  private static ModelBus startAndStop(int size) {
    ModelBus bus = new ModelBus(size);
    List<ModelInstance> all = bus.live();
    for (ModelInstance instance : all) {
      boolean isDatabase = all.subList(0, 2).contains(instance);
      instance.connect();
      instance.consume(isDatabase ? "database" : "work", 1);
      instance.enter(Routes.Phase.SERVING);
      if (!isDatabase) {
        instance.use("database");
      }
    }
    bus.flush();
    assertThat(all.get(size - 1).view.others().at("database")).hasSize(2);
    for (ModelInstance instance : all) {
      instance.enter(Routes.Phase.LEAVING);
      bus.forwardAll(instance);
    }
    all.forEach(bus::end);
    return bus;
  }
}
