package io.weft.rm.hazelcast;

import static org.assertj.core.api.Assertions.assertThat;

import com.hazelcast.config.Config;
import com.hazelcast.instance.EndpointQualifier;
import java.util.List;
import org.junit.jupiter.api.Test;

class MemberConfigTest {
  @Test
  void hazelcastReachesOnlyItsSeedsAndTakesNoClients() {
    Config config = MemberConfig.of("c", 0, List.of("127.0.0.1:1"));
    assertThat(
            List.of(
                config.getNetworkConfig().getJoin(), config.getAdvancedNetworkConfig().getJoin()))
        .noneMatch(
            join ->
                join.getMulticastConfig().isEnabled() || join.getAutoDetectionConfig().isEnabled());
    assertThat(config.getAdvancedNetworkConfig().getJoin().getTcpIpConfig().getMembers())
        .containsExactly("127.0.0.1:1");
    assertThat(config.getAdvancedNetworkConfig().getEndpointConfigs())
        .containsOnlyKeys(EndpointQualifier.MEMBER);
    assertThat(config.getProperties())
        .containsEntry("hazelcast.phone.home.enabled", "false")
        .containsEntry("hazelcast.socket.bind.any", "false");
  }
}
