package io.weft.engine.apps;

import static java.util.Objects.requireNonNull;

import io.weft.api.Container;
import io.weft.api.Resources;
import io.weft.api.ServiceSpec;
import io.weft.api.Task;
import io.weft.engine.decision.Ledger;
import io.weft.engine.decision.Lifecycle;
import io.weft.engine.state.App;
import io.weft.engine.state.ClusterState;
import io.weft.engine.state.Entry;
import io.weft.engine.state.InstanceGroup;
import io.weft.engine.state.InstanceSlot;
import io.weft.engine.state.Node;
import io.weft.engine.state.NodeNeeds;
import io.weft.protocol.master.MasterEvent;
import java.util.BitSet;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.BiConsumer;
import java.util.stream.Collectors;

/**
 * Gives each node that should run a per-node service an index of that service. A node keeps its
 * index for as long as it has an instance or a volume, so the other nodes' instances stay as they
 * are when it comes or goes.
 */
public final class PerNodeSlots {
  private final Ledger ledger;
  private final ClusterState state;
  private final Lifecycle lifecycle;
  private final Allocator allocator;

  PerNodeSlots(Ledger ledger, Lifecycle lifecycle, Allocator allocator) {
    this.ledger = ledger;
    this.state = ledger.state();
    this.lifecycle = lifecycle;
    this.allocator = allocator;
  }

  /** Follows the changes to nodes. */
  public void tick() {
    for (App app : state.appIndex().unsettled()) {
      if (!app.slots().byService().isEmpty() && !app.hasEnded()) {
        update(app);
      }
    }
  }

  /** Tells an app's master of its slots, if it has a per-node service. */
  public void notifyMaster(App app) {
    if (!app.slots().byService().isEmpty()) {
      lifecycle.notifyMaster(app, new MasterEvent.NodeSlots(app.slots().byService()));
    }
  }

  /** Call this when an app has a new spec. */
  void update(App app) {
    Map<String, Map<Integer, String>> byService = new TreeMap<>();
    InstanceGroup.of(app).stream()
        .filter(group -> group.service().perNode())
        .forEach(group -> byService.put(group.service().name(), assign(app, group)));
    if (!byService.equals(app.slots().byService())) {
      ledger.record(new Entry.SlotsAssigned(app.id(), byService), app.id());
      notifyMaster(app);
    }
  }

  private Map<Integer, String> assign(App app, InstanceGroup group) {
    ServiceSpec service = group.service();
    List<Container> instances =
        app.containers().liveTasks().stream()
            .filter(each -> taskOf(each).name().equals(service.name()))
            .toList();
    Map<Integer, String> volumeNodes = volumeNodes(app, service);
    Map<String, Integer> indexes =
        formerIndexes(app.slots().of(service.name()), instances, volumeNodes);
    BitSet taken = new BitSet();
    indexes.values().forEach(taken::set);
    volumeNodes.keySet().forEach(taken::set);
    instances.forEach(each -> taken.set(taskOf(each).index()));

    Map<Integer, String> slots = new TreeMap<>();
    for (Node node : nodesFor(app, group, instances, indexes.keySet())) {
      int index = indexes.containsKey(node.id()) ? indexes.get(node.id()) : taken.nextClearBit(0);
      taken.set(index);
      slots.put(index, node.id());
    }
    return slots;
  }

  /**
   * The index that each node has a claim to: by a volume, by its present slot, or by an instance,
   * in this order. No two nodes get the same index.
   */
  private static Map<String, Integer> formerIndexes(
      Map<Integer, String> slots, List<Container> instances, Map<Integer, String> volumeNodes) {
    Map<String, Integer> indexes = new HashMap<>();
    Set<Integer> given = new HashSet<>();
    BiConsumer<Integer, String> claim =
        (index, node) -> {
          if (!indexes.containsKey(node)
              && volumeNodes.getOrDefault(index, node).equals(node)
              && given.add(index)) {
            indexes.put(node, index);
          }
        };
    // A node may have the volumes of several indexes, from a time when the service was not
    // per-node.
    slots.forEach(
        (index, node) -> {
          if (volumeNodes.containsKey(index)) {
            claim.accept(index, node);
          }
        });
    volumeNodes.forEach(claim);
    slots.forEach(claim);
    instances.forEach(each -> claim.accept(taskOf(each).index(), each.node()));
    return indexes;
  }

  private Map<Integer, String> volumeNodes(App app, ServiceSpec service) {
    Map<Integer, String> nodes = new TreeMap<>();
    if (!service.serving().volumes().isEmpty()) {
      state
          .volumes()
          .ofApp(app.user(), app.spec().name())
          .filter(volume -> volume.info().service().equals(service.name()))
          .forEach(volume -> nodes.putIfAbsent(volume.info().index(), volume.node()));
    }
    return nodes;
  }

  /** With a fixed port, the nodes of one host get one instance between them. */
  private List<Node> nodesFor(
      App app, InstanceGroup group, List<Container> instances, Set<String> former) {
    ServiceSpec service = group.service();
    int version = group.version();
    Set<String> upToDate =
        instances.stream()
            .filter(each -> InstanceSlot.isStaying(each) && taskOf(each).version() == version)
            .map(Container::node)
            .collect(Collectors.toSet());
    Set<String> assigned = new HashSet<>(app.slots().of(service.name()).values());
    Set<String> hosts = new HashSet<>();
    return state.nodes().stream()
        .filter(node -> fits(app, service, node) && isAvailable(node, upToDate.contains(node.id())))
        .sorted(
            Comparator.comparing((Node node) -> !assigned.contains(node.id()))
                .thenComparing(node -> !former.contains(node.id())))
        .filter(
            node -> service.serving().fixedPorts().isEmpty() || hosts.add(node.profile().host()))
        .toList();
  }

  private boolean fits(App app, ServiceSpec service, Node node) {
    return !node.isLost()
        && NodeNeeds.of(app, service).areMetBy(node.profile())
        && allocator.policy().counted(service.resources()).fitsIn(node.profile().capacity());
  }

  /**
   * A node that takes no work keeps an instance that needs no update, but must not hold a rollout
   * up. On a draining node the instance goes last, since the other containers may depend on it.
   */
  private boolean isAvailable(Node node, boolean hasUpToDateInstance) {
    if (node.isDraining()) {
      return hasUpToDateInstance && state.heldOn(node).stream().anyMatch(this::isOtherWork);
    }
    return hasUpToDateInstance || allocator.takesWork(node) || !allocator.isInTouch(node.id());
  }

  private boolean isOtherWork(Container container) {
    return !container.resources().equals(Resources.NONE)
        && !state.app(container.app()).runsPerNode(container.task());
  }

  private static Task taskOf(Container instance) {
    return requireNonNull(instance.task());
  }
}
