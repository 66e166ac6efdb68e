package io.weft.engine.apps;

import io.weft.api.AppSpec;
import io.weft.api.Ask;
import io.weft.api.CustomMaster;
import io.weft.api.Placement;
import io.weft.api.Refusal;
import io.weft.api.Resources;
import io.weft.api.ServiceSpec;
import io.weft.api.TaskSpec;
import io.weft.engine.state.App;
import io.weft.engine.state.Asks;
import io.weft.engine.state.ClusterState;
import io.weft.engine.state.Node;
import io.weft.engine.state.NodeNeeds;
import io.weft.protocol.FeatureLevel;
import io.weft.protocol.NodeProfile;
import java.util.BitSet;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** Refuses containers that could never be granted, since no node or no queue could hold them. */
public final class SizeChecks {
  /** So many containers of one size, before it is rounded. */
  private record Demand(Resources size, Placement placement, int count, NodeNeeds needs) {}

  private final ClusterState state;
  private final Allocator allocator;

  SizeChecks(ClusterState state, Allocator allocator) {
    this.state = state;
    this.allocator = allocator;
  }

  /** Returns the size that a master's own container gets. */
  Resources ofMaster(Resources asked, String queue) {
    return check(
        "the master",
        new Demand(asked, Placement.ANYWHERE, 1, NodeNeeds.labelled(List.of())),
        queue,
        Resources.NONE);
  }

  void check(String user, AppSpec spec, String queue) {
    spec.tasks().forEach(task -> check(user, task, queue));
    spec.services().forEach(service -> check(user, service, queue));
    CustomMaster master = spec.master();
    if (master != null) {
      requireSomeNodeSuits(
          "the master", master.resources(), NodeNeeds.of(user, master.launch(), List.of()));
    }
  }

  /**
   * Returns the size that an ask's containers get. A built-in master asks only for what was checked
   * at the submit, so its app waits if an administrator has lowered the queue's maximum since, or
   * the nodes have lost an ability.
   */
  public Resources ofAsk(App app, Ask ask, String queue) {
    String what = "task '" + ask.firstTask().name() + "'";
    boolean isBuiltIn = app.spec().master() == null;
    NodeNeeds needs =
        isBuiltIn
            ? NodeNeeds.labelled(ask.placement().labels())
            : NodeNeeds.of(app, ask).atLevel(FeatureLevel.FIRST);
    Demand demand = new Demand(ask.resources(), ask.placement(), ask.count(), needs);
    return isBuiltIn
        ? sizeOf(what, demand, queue)
        : check(what, demand, queue, app.submitted().master().resources());
  }

  /** Checks all that a live app may still ask for against another queue. */
  void checkMove(App app, String queue) {
    Resources master = app.submitted().master().resources();
    if (!master.equals(Resources.NONE)) {
      allocator.scheduler().requireWithinMaximum("the master", master, queue);
    }
    app.asks().all().stream()
        .filter(Asks.Progress::isOpen)
        .forEach(open -> ofAsk(app, open.ask(), queue));
    Map<String, BitSet> done = new Outputs(state).succeeded(app);
    if (!app.submitted().master().isExternal()) {
      app.spec().tasks().stream()
          .filter(task -> done.getOrDefault(task.name(), new BitSet()).cardinality() < task.count())
          .forEach(task -> check(app.user(), task, queue));
      app.spec().services().forEach(service -> check(app.user(), service, queue));
    }
  }

  private void check(String user, TaskSpec task, String queue) {
    NodeNeeds needs = NodeNeeds.of(user, task.launch(), task.placement().labels());
    Demand demand = new Demand(task.resources(), task.placement(), task.count(), needs);
    check("task '" + task.name() + "'", demand, queue, Resources.NONE);
  }

  private void check(String user, ServiceSpec service, String queue) {
    NodeNeeds needs = NodeNeeds.of(user, service.launch(), service.placement().labels());
    Demand demand = new Demand(service.resources(), service.placement(), 1, needs);
    check("service '" + service.name() + "'", demand, queue, Resources.NONE);
  }

  /**
   * Returns the containers' size, or refuses them. {@code master} is what the app's master holds in
   * the same queue meanwhile.
   */
  private Resources check(String what, Demand demand, String queue, Resources master) {
    Resources size = sizeOf(what, demand, queue);
    int atOnce = demand.placement().gang() ? demand.count() : 1;
    String subject =
        what
            + (atOnce > 1 ? " as a gang of " + atOnce : "")
            + (master.equals(Resources.NONE) ? "" : " with its master");
    allocator.scheduler().requireWithinMaximum(subject, size.times(atOnce).plus(master), queue);
    return size;
  }

  /**
   * Returns the size that containers get in a queue. Refuses if the nodes could never hold them.
   */
  private Resources sizeOf(String what, Demand demand, String queue) {
    Resources asked = demand.size();
    Placement placement = demand.placement();
    Resources size;
    try {
      size = allocator.policy().round(queue, asked);
    } catch (Refusal refusal) {
      throw new Refusal(refusal.kind(), what + " is refused: " + refusal.getMessage());
    }
    requireSomeNodeFits(what, asked.max(size), placement.labels());
    requireSomeNodeSuits(what, asked.max(size), demand.needs());
    if (placement.gang() && !state.nodes().isEmpty()) {
      int fitting =
          allocator.scheduler().countInEmptyCluster(size, demand.needs(), placement.spread());
      if (fitting < demand.count()) {
        throw Refusal.invalid(
            "%s is a gang of %d, and the whole cluster has room for only %d of %s"
                .formatted(what, demand.count(), fitting, size));
      }
    }
    return size;
  }

  /**
   * A lost node counts, since it may return. Before any node has joined, nothing can be ruled out.
   */
  private void requireSomeNodeFits(String what, Resources size, List<String> labels) {
    Predicate<Node> labelled = node -> node.profile().labels().containsAll(labels);
    if (state.nodes().isEmpty()
        || state.nodes().stream()
            .anyMatch(labelled.and(node -> size.fitsIn(node.profile().capacity())))) {
      return;
    }
    List<Node> candidates = state.nodes().stream().filter(labelled).toList();
    if (candidates.isEmpty()) {
      throw Refusal.invalid(
          what + " needs the labels " + labels + ", which no node has; 'weft nodes' shows theirs");
    }
    Node largest =
        Collections.min(
            candidates,
            Comparator.comparingDouble((Node node) -> size.shareOf(node.profile().capacity()))
                .thenComparingLong(node -> -node.profile().capacity().memoryBytes()));
    throw Refusal.invalid(
        "%s needs %s, which no node can fit: the largest, %s, has %s"
            .formatted(what, size, largest.id(), largest.profile().capacity()));
  }

  /** Refuses containers if none of the nodes that could hold them has their Java and abilities. */
  private void requireSomeNodeSuits(String what, Resources size, NodeNeeds needs) {
    Supplier<Stream<NodeProfile>> fitting =
        () ->
            state.nodes().stream()
                .map(Node::profile)
                .filter(
                    node ->
                        node.labels().containsAll(needs.labels()) && size.fitsIn(node.capacity()));
    if (fitting.get().anyMatch(needs::areMetBy)) {
      return;
    }
    requireJava(what, needs.minJava(), fitting.get());
    String lacks = needs.lacksOf(fitting.get());
    if (!lacks.isEmpty()) {
      throw Refusal.invalid("no node that fits " + what + " can run it: " + lacks);
    }
  }

  private static void requireJava(String what, int version, Stream<NodeProfile> fitting) {
    fitting
        .max(Comparator.comparingInt(NodeProfile::newestJava))
        .filter(best -> best.newestJava() < version)
        .ifPresent(
            best -> {
              throw Refusal.invalid(
                  "%s needs Java %d, and the nodes that fit it %s; install a JDK on one, name it under 'jdks' in the node's settings unless it is in /usr/lib/jvm, and restart the NodeManager"
                      .formatted(
                          what,
                          version,
                          best.jdks().isEmpty()
                              ? "list none"
                              : "have at most Java " + best.newestJava()));
            });
  }
}
