package io.weft.rm.hazelcast;

import com.hazelcast.config.Config;
import com.hazelcast.config.JavaSerializationFilterConfig;
import com.hazelcast.config.JoinConfig;
import com.hazelcast.config.ServerSocketEndpointConfig;
import com.hazelcast.config.SocketInterceptorConfig;
import java.util.List;
import java.util.Map;

/**
 * Builds Hazelcast's configuration. It starts from an empty one, since Hazelcast's defaults reach
 * out to the network.
 */
public final class MemberConfig {
  private static final Map<String, String> PROPERTIES =
      Map.ofEntries(
          Map.entry("hazelcast.phone.home.enabled", "false"),
          Map.entry("hazelcast.socket.bind.any", "false"),
          Map.entry("hazelcast.logging.type", "slf4j"),
          Map.entry("hazelcast.shutdownhook.enabled", "false"),
          Map.entry("hazelcast.health.monitoring.level", "OFF"),
          Map.entry("hazelcast.wait.seconds.before.join", "0"),
          // The maps hold next to nothing. With one partition, the members need not move the
          // default 271.
          Map.entry("hazelcast.partition.count", "1"),
          Map.entry("hazelcast.graceful.shutdown.max.wait", "3"),
          // The defaults take minutes to notice a dead member, and to merge after a restart.
          // Leave mastership.claim.timeout.seconds alone: it is also a retry count, and a low one
          // drops healthy members.
          Map.entry("hazelcast.heartbeat.interval.seconds", "1"),
          Map.entry("hazelcast.max.no.heartbeat.seconds", "5"),
          Map.entry("hazelcast.merge.first.run.delay.seconds", "1"),
          Map.entry("hazelcast.merge.next.run.delay.seconds", "1"));

  static final String NAME = "weft.name";

  /** The endpoint of the member's bus, which is its node id to Vert.x's cluster manager. */
  static final String ENDPOINT = "__vertx.nodeId";

  private MemberConfig() {}

  /** Gives a member the attributes by which the others know it. */
  static void identify(Config config, String name, String endpoint) {
    config.getMemberAttributeConfig().setAttribute(NAME, name).setAttribute(ENDPOINT, endpoint);
  }

  /** Returns the configuration of one member, whose addresses {@link GuardedNodeContext} adds. */
  public static Config of(String cluster, int port, List<String> seeds) {
    Config config = new Config().setClusterName(cluster);
    PROPERTIES.forEach(config::setProperty);

    config.getMetricsConfig().setEnabled(false);

    JavaSerializationFilterConfig allowList = new JavaSerializationFilterConfig();
    allowList.getWhitelist().addPrefixes("io.vertx.spi.cluster.hazelcast.impl.");
    config.getSerializationConfig().setJavaSerializationFilterConfig(allowList);

    // With only a member endpoint, clients are refused.
    ServerSocketEndpointConfig member = new ServerSocketEndpointConfig();
    member.setPort(port).setPortAutoIncrement(false);
    member.setSocketConnectTimeoutSeconds(1);
    member.setSocketInterceptorConfig(new SocketInterceptorConfig().setEnabled(true));
    config.getAdvancedNetworkConfig().setEnabled(true).setMemberEndpointConfig(member);

    switchOffDiscovery(config.getNetworkConfig().getJoin());
    JoinConfig join = switchOffDiscovery(config.getAdvancedNetworkConfig().getJoin());
    join.getTcpIpConfig().setEnabled(true).setMembers(seeds).setConnectionTimeoutSeconds(1);
    return config;
  }

  private static JoinConfig switchOffDiscovery(JoinConfig join) {
    join.getMulticastConfig().setEnabled(false);
    join.getAutoDetectionConfig().setEnabled(false);
    return join;
  }
}
