package io.weft.yarn.master;

import static java.util.Objects.requireNonNull;

import io.weft.api.Ask;
import io.weft.api.ClusterNode;
import io.weft.api.Container;
import io.weft.api.Placement;
import io.weft.api.Resources;
import io.weft.api.Task;
import io.weft.yarn.shared.Payload;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * Makes the asks of a YARN app. An ask's key holds the priority and the allocation request id,
 * which YARN echoes in each grant, so both can be read from a container even after a takeover.
 */
public final class Asks {
  /** The name of the task that runs the AM. */
  public static final String MASTER = "am";

  private static final int MAX_NAMES = 100;

  private Asks() {}

  public static boolean isMaster(Container container) {
    return requireNonNull(container.task()).name().equals(MASTER);
  }

  public static int attemptOf(Container container) {
    return requireNonNull(container.task()).attempt();
  }

  public static int priorityOf(Container container) {
    return isMaster(container)
        ? 0
        : Integer.parseInt(requireNonNull(container.ask()).split("/", -1)[0]);
  }

  public static long requestIdOf(Container container) {
    return isMaster(container)
        ? -1
        : Long.parseLong(requireNonNull(container.ask()).split("/", -1)[1]);
  }

  public static String rackOf(String weftRack) {
    return weftRack.equals("default") ? "/default-rack" : "/" + weftRack;
  }

  static Ask forMaster(int attempt, Resources size, String label) {
    return new Ask(
        MASTER + "-" + attempt,
        1,
        size,
        Integer.MAX_VALUE,
        null,
        new Task(MASTER, 0, 1, attempt),
        Placement.ANYWHERE.withLabels(labels(label)));
  }

  static Ask forWorkers(
      Demand.Key key, String unique, int count, int attempt, Placement placement) {
    return new Ask(
        key.priority() + "/" + key.requestId() + "/" + unique,
        count,
        key.size(),
        -Math.max(key.priority(), -Integer.MAX_VALUE + 1),
        null,
        new Task("container", 0, count, attempt),
        placement);
  }

  /**
   * Turns YARN's hosts and racks into a placement. Racks are preferred only if no host is, because
   * a host implies its rack, and only if they leave out some node.
   */
  static Placement placement(
      List<ClusterNode> nodes, Set<String> locations, Set<String> blacklist, String label) {
    if (locations.isEmpty() && blacklist.isEmpty()) {
      return Placement.ANYWHERE.withLabels(labels(label));
    }
    List<String> hosts = named(nodes, node -> locations.contains(hostOf(node)), ClusterNode::id);
    List<String> racks =
        named(
            nodes,
            node -> hosts.isEmpty() && locations.contains(rackOf(node.rack())),
            ClusterNode::rack);
    return new Placement(
        hosts,
        nodes.stream().allMatch(node -> racks.contains(node.rack())) ? List.of() : racks,
        List.of(labels(label)),
        Placement.Spread.NONE,
        false,
        named(
            nodes,
            node -> blacklist.contains(hostOf(node)) || blacklist.contains(rackOf(node.rack())),
            ClusterNode::id));
  }

  private static List<String> named(
      List<ClusterNode> nodes, Predicate<ClusterNode> wanted, Function<ClusterNode, String> name) {
    return nodes.stream().filter(wanted).map(name).distinct().limit(MAX_NAMES).toList();
  }

  private static String hostOf(ClusterNode node) {
    String address = node.nodeServices().getOrDefault(Payload.SERVICE, "");
    return address.substring(0, Math.max(0, address.lastIndexOf(':')));
  }

  private static String[] labels(String label) {
    return Stream.of(Payload.SERVICE, label.strip())
        .filter(each -> !each.isEmpty())
        .toArray(String[]::new);
  }
}
