package io.weft.rm.hazelcast;

import com.hazelcast.cluster.Member;
import com.hazelcast.cluster.MembershipEvent;
import com.hazelcast.config.Config;
import com.hazelcast.core.LifecycleEvent;
import io.vertx.core.Completable;
import io.vertx.core.spi.cluster.NodeInfo;
import io.vertx.core.spi.cluster.RegistrationInfo;
import io.vertx.spi.cluster.hazelcast.HazelcastClusterManager;
import io.weft.cluster.bus.DaemonDirectory;
import io.weft.cluster.host.Network;
import java.io.Closeable;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentSkipListMap;

/**
 * The control bus's directory, which replaces the routing of Vert.x's cluster manager. Each
 * Hazelcast member announces its endpoint, and every address ends in {@code @ENDPOINT}, so no route
 * needs a lookup. Vert.x's own directory is in partitioned maps, which stall for seconds just when
 * a ResourceManager has failed.
 */
final class MemberDirectory extends HazelcastClusterManager implements DaemonDirectory {
  private final Map<String, String> resourceManagersByName = new ConcurrentSkipListMap<>();
  private final String endpoint;
  private final Closeable busPort;

  /** {@code busPort} holds the port of {@code endpoint} until the event bus is about to bind it. */
  MemberDirectory(Config config, String endpoint, Closeable busPort) {
    super(config);
    this.endpoint = endpoint;
    this.busPort = busPort;
    config.getMemberAttributeConfig().setAttribute(MemberConfig.ENDPOINT, endpoint);
  }

  /**
   * The ResourceManagers' endpoints, by name. A member that Hazelcast has dropped stays listed,
   * since the event bus may reach it long before Hazelcast readmits it.
   */
  Map<String, String> resourceManagersByName() {
    members().stream().filter(member -> !member.isLiteMember()).forEach(this::remember);
    return Collections.unmodifiableMap(resourceManagersByName);
  }

  @Override
  public List<String> resourceManagers() {
    return List.copyOf(resourceManagersByName().values());
  }

  @Override
  public List<String> nodes() {
    return members().stream()
        .filter(Member::isLiteMember)
        .map(member -> member.getAttribute(MemberConfig.ENDPOINT))
        .filter(Objects::nonNull)
        .toList();
  }

  /** Hazelcast's members. The set is empty while Hazelcast restarts to merge two clusters. */
  Set<Member> members() {
    try {
      return getHazelcastInstance().getCluster().getMembers();
    } catch (IllegalStateException merging) {
      return Set.of();
    }
  }

  /**
   * The bus binds its port only after Hazelcast has joined, which takes seconds. A port that was
   * left free meanwhile could be taken by any outgoing connection, Hazelcast's own included.
   */
  @Override
  public void join(Completable<Void> done) {
    super.join(
        (joined, failure) -> {
          try {
            busPort.close();
            done.complete(null, failure);
          } catch (IOException e) {
            done.fail(e);
          }
        });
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
    InetSocketAddress address = Network.parseAddress(other);
    done.succeed(new NodeInfo(address.getHostString(), address.getPort(), null));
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
  public void getRegistrations(String address, Completable<List<RegistrationInfo>> done) {
    done.succeed(
        List.of(new RegistrationInfo(address.substring(address.lastIndexOf('@') + 1), 0, false)));
  }

  @Override
  public void memberAdded(MembershipEvent event) {
    if (!event.getMember().isLiteMember()) {
      remember(event.getMember());
    }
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
    String name = member.getAttribute(MemberConfig.NAME);
    if (name != null) {
      resourceManagersByName.put(name, member.getAttribute(MemberConfig.ENDPOINT));
    }
  }
}
