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
import java.util.stream.Stream;

/** What the hosts of one run share. */
record World(
    Timeline time,
    VirtualNetwork links,
    Promises promises,
    Set<Flaw> flaws,
    Script script,
    List<ManagerHost> managers,
    List<NodeHost> nodes) {
  static final ClusterKey KEY = new ClusterKey(new byte[ClusterKey.LENGTH_BYTES]);

  /**
   * Short times, so that a minute holds much. Where only messages go wrong, no node is to be lost.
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
        StateLimits.NONE);
  }

  List<Host> hosts() {
    return Stream.<Host>concat(managers.stream(), nodes.stream()).toList();
  }

  /** Names end in their number, from 1 to 9. */
  Host host(String name) {
    return (name.startsWith("rm") ? managers : nodes).get(name.charAt(name.length() - 1) - '1');
  }

  /** The one that believes itself active at the highest epoch. */
  Optional<ManagerHost> active() {
    return managers.stream()
        .filter(host -> !host.incarnation().isOver() && host.status().isActive(host.name))
        .max(Comparator.comparingLong(host -> host.status().epoch()));
  }
}
