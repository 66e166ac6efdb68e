package io.weft.simulator;

import io.weft.engine.decision.EngineLimits;
import io.weft.engine.decision.Quotas;
import io.weft.engine.decision.StateLimits;
import io.weft.protocol.ClusterKey;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** What the hosts of one run share. */
record World(
    Timeline time,
    VirtualNetwork network,
    VirtualClients clients,
    Promises promises,
    VirtualReceiver receiver,
    Set<Flaw> flaws,
    Script script,
    List<ResourceManagerHost> resourceManagers,
    List<NodeManagerHost> nodes) {
  static final ClusterKey KEY = new ClusterKey(new byte[ClusterKey.LENGTH_BYTES]);

  /**
   * The engine's limits. Timeouts are short, so that much happens in a minute. If only messages go
   * wrong, the node timeout is long, so that no node is lost.
   */
  EngineLimits limits() {
    return new EngineLimits(
            Duration.ofSeconds(script.messageFaults() > 0 ? 60 : 5),
            Duration.ofSeconds(4),
            Duration.ofMinutes(2),
            3,
            10_000,
            10_000,
            Duration.ofDays(1),
            Quotas.DEFAULT,
            StateLimits.NONE)
        .withAlerts(promises.alerts().settings());
  }

  List<Host> hosts() {
    return Stream.<Host>concat(resourceManagers.stream(), nodes.stream()).toList();
  }

  /** The ResourceManagers, without those that know that they were removed. */
  List<ResourceManagerHost> members() {
    return resourceManagers.stream().filter(host -> !host.status().removed()).toList();
  }

  /** Finds a host by its name, which ends in the host's number from 1 to 9. */
  Host host(String name) {
    return (name.startsWith("rm") ? resourceManagers : nodes)
        .get(name.charAt(name.length() - 1) - '1');
  }

  /** Of the ResourceManagers that believe themselves active, the one with the highest epoch. */
  Optional<ResourceManagerHost> active() {
    return resourceManagers.stream()
        .filter(host -> !host.incarnation().hasEnded() && host.status().isActive(host.name))
        .max(Comparator.comparingLong(host -> host.status().epoch()));
  }

  /** Crashes one of the running processes that match, if there is any. */
  void crashOneOf(Predicate<VirtualProcess> among) {
    List<VirtualProcess> candidates =
        nodes.stream().flatMap(node -> node.running().stream()).filter(among).toList();
    if (!candidates.isEmpty()) {
      VirtualProcess victim = time.oneOf(candidates);
      time.log("the " + victim.work.task().name() + " in " + victim.grant.id() + " crashes");
      victim.finish(1);
    }
  }
}
