package io.weft.cluster;

import com.hazelcast.config.Config;
import io.vertx.core.Completable;
import io.vertx.core.spi.cluster.RegistrationInfo;
import io.vertx.core.spi.cluster.RegistrationListener;
import io.vertx.core.spi.cluster.RegistrationUpdateEvent;
import io.vertx.spi.cluster.hazelcast.HazelcastClusterManager;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Drops cached routes when the bus's directory may have been lost. Vert.x ignores that signal, and
 * would go on sending to a ResourceManager that has since restarted.
 */
final class RouteForgettingClusterManager extends HazelcastClusterManager {
  private final Set<String> lookedUp = ConcurrentHashMap.newKeySet();

  RouteForgettingClusterManager(Config config) {
    super(config);
  }

  @Override
  public void getRegistrations(String address, Completable<List<RegistrationInfo>> promise) {
    lookedUp.add(address);
    super.getRegistrations(address, promise);
  }

  @Override
  public void registrationListener(RegistrationListener routes) {
    super.registrationListener(
        new RegistrationListener() {
          @Override
          public boolean wantsUpdatesFor(String address) {
            return routes.wantsUpdatesFor(address);
          }

          @Override
          public void registrationsUpdated(RegistrationUpdateEvent update) {
            routes.registrationsUpdated(update);
          }

          @Override
          public void registrationsLost() {
            for (String address : List.copyOf(lookedUp)) {
              lookedUp.remove(address);
              routes.registrationsUpdated(new RegistrationUpdateEvent(address, List.of()));
            }
          }
        });
  }
}
