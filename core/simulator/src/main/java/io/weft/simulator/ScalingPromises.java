package io.weft.simulator;

import io.weft.engine.state.Entry;

/** Checks that a service with steady traffic, however light, is never put to sleep. */
final class ScalingPromises {
  private final Timeline time;
  private final AddressPromises addresses;

  ScalingPromises(Timeline time, AddressPromises addresses) {
    this.time = time;
    this.addresses = addresses;
  }

  void appended(Entry entry) {
    if (entry instanceof Entry.EventRecorded recorded
        && recorded.event().kind().equals("autoscaled")
        && recorded.event().message().contains(" to 0: ")) {
      addresses
          .liveProxies()
          .forEach(
              proxy ->
                  time.check(
                      proxy.loadedMillis(ScalingWorkload.ROUTE)
                          < ScalingWorkload.RULES.idle().toMillis(),
                      () ->
                          "11: "
                              + ScalingWorkload.ROUTE
                              + " was put to sleep while the proxy on "
                              + proxy.process.grant.node()
                              + " had steady traffic for it"));
    }
  }
}
