package io.weft.rm.hazelcast;

import static java.util.Objects.requireNonNull;

import com.hazelcast.cluster.Member;
import com.hazelcast.cluster.MembershipEvent;
import com.hazelcast.core.HazelcastInstance;
import com.hazelcast.core.LifecycleEvent;
import io.vertx.core.Completable;
import io.vertx.core.Vertx;
import io.vertx.core.spi.cluster.NodeInfo;
import io.vertx.core.spi.cluster.RegistrationInfo;
import io.vertx.spi.cluster.hazelcast.HazelcastClusterManager;
import io.weft.cluster.bus.EndpointSelector;
import io.weft.cluster.bus.ManagerDirectory;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentSkipListMap;
import org.jspecify.annotations.Nullable;

/**
 * A ResourceManager's cluster manager, which knows the other ResourceManagers through Hazelcast. It
 * keeps no routes, because {@link EndpointSelector} needs none. Vert.x would keep them in
 * partitioned maps, which stall for seconds just when a ResourceManager has failed.
 */
final class MemberDirectory extends HazelcastClusterManager implements ManagerDirectory {
  private final Map<String, String> resourceManagersByName = new ConcurrentSkipListMap<>();
  private final String endpoint;
  private final MemberPort memberPort;
  private @Nullable Vertx vertx;

  /** The directory takes over the member and its port, and ends both when Vert.x closes. */
  MemberDirectory(HazelcastInstance hazelcast, String endpoint, MemberPort memberPort) {
    super(hazelcast);
    this.endpoint = endpoint;
    this.memberPort = memberPort;
  }

  /**
   * The ResourceManagers' endpoints, by name. A member that Hazelcast has dropped stays listed,
   * since the event bus may reach it long before Hazelcast readmits it.
   */
  Map<String, String> resourceManagersByName() {
    members().forEach(this::remember);
    return Collections.unmodifiableMap(resourceManagersByName);
  }

  @Override
  public List<String> endpoints() {
    return List.copyOf(resourceManagersByName().values());
  }

  /** Hazelcast's members. The set is empty while Hazelcast restarts to merge two clusters. */
  Set<Member> members() {
    try {
      return getHazelcastInstance().getCluster().getMembers();
    } catch (IllegalStateException merging) {
      return Set.of();
    }
  }

  @Override
  public void init(Vertx owner) {
    super.init(owner);
    vertx = owner;
  }

  @Override
  public void leave(Completable<Void> done) {
    super.leave(
        (left, failure) ->
            requireNonNull(vertx)
                .<Void>executeBlocking(
                    () -> {
                      try (memberPort) {
                        getHazelcastInstance().shutdown();
                      }
                      return null;
                    })
                .onComplete(done));
  }

  @Override
  public String getNodeId() {
    return endpoint;
  }

  @Override
  public void setNodeInfo(NodeInfo own, Completable<Void> done) {
    done.succeed();
  }

  @Override
  public void getNodeInfo(String other, Completable<NodeInfo> done) {
    done.succeed(EndpointSelector.nodeInfo(other));
  }

  @Override
  public void addRegistration(String address, RegistrationInfo info, Completable<Void> done) {
    done.succeed();
  }

  @Override
  public void removeRegistration(String address, RegistrationInfo info, Completable<Void> done) {
    done.succeed();
  }

  @Override
  public void memberAdded(MembershipEvent event) {
    remember(event.getMember());
  }

  @Override
  public void memberRemoved(MembershipEvent event) {
    // There are no registrations to clean up.
  }

  @Override
  public void stateChanged(LifecycleEvent event) {
    // There are no registrations to publish again after a merge.
  }

  private void remember(Member member) {
    resourceManagersByName.put(
        member.getAttribute(MemberConfig.NAME), member.getAttribute(MemberConfig.ENDPOINT));
  }
}
