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
import io.weft.protocol.NodeProfile;
import java.util.BitSet;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;

/** Refuses containers that could never be granted, since no node or no queue could hold them. */
public final class SizeChecks {
  private final ClusterState state;
  private final Allocator allocator;

  SizeChecks(ClusterState state, Allocator allocator) {
    this.state = state;
    this.allocator = allocator;
  }

  /** Returns the size that a master's own container gets. */
  Resources ofMaster(Resources asked, String queue) {
    return check("the master", asked, queue, Placement.ANYWHERE, 1, Resources.NONE);
  }

  void check(AppSpec spec, String queue) {
    spec.tasks().forEach(task -> check(task, queue));
    spec.services().forEach(service -> check(service, queue));
    CustomMaster master = spec.master();
    if (master != null) {
      requireJava("the master", master.launch().minJava(), master.resources(), List.of());
    }
  }

  /**
   * Returns the size that an ask's containers get. A built-in master asks only for what was checked
   * at the submit, so its app waits if an administrator has lowered the queue's maximum since.
   */
  public Resources ofAsk(App app, Ask ask, String queue) {
    String what = "task '" + ask.firstTask().name() + "'";
    if (app.spec().master() != null) {
      requireJava(what, app.minJavaOf(ask), ask.resources(), ask.placement().labels());
    }
    return app.spec().master() == null
        ? sizeOf(what, ask.resources(), queue, ask.placement(), ask.count())
        : check(
            what,
            ask.resources(),
            queue,
            ask.placement(),
            ask.count(),
            app.submitted().master().resources());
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
          .forEach(task -> check(task, queue));
      app.spec().services().forEach(service -> check(service, queue));
    }
  }

  private void check(TaskSpec task, String queue) {
    check(
        "task '" + task.name() + "'",
        task.resources(),
        queue,
        task.placement(),
        task.count(),
        Resources.NONE);
  }

  private void check(ServiceSpec service, String queue) {
    check(
        "service '" + service.name() + "'",
        service.resources(),
        queue,
        service.placement(),
        1,
        Resources.NONE);
    requireJava(
        "service '" + service.name() + "'",
        service.launch().minJava(),
        service.resources(),
        service.placement().labels());
  }

  /**
   * Returns the containers' size, or refuses them. {@code master} is what the app's master holds in
   * the same queue meanwhile.
   */
  private Resources check(
      String what,
      Resources asked,
      String queue,
      Placement placement,
      int count,
      Resources master) {
    Resources size = sizeOf(what, asked, queue, placement, count);
    int atOnce = placement.gang() ? count : 1;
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
  private Resources sizeOf(
      String what, Resources asked, String queue, Placement placement, int count) {
    Resources size;
    try {
      size = allocator.policy().round(queue, asked);
    } catch (Refusal refusal) {
      throw new Refusal(refusal.kind(), what + " is refused: " + refusal.getMessage());
    }
    requireSomeNodeFits(what, asked.max(size), placement.labels());
    if (placement.gang() && !state.nodes().isEmpty()) {
      int fitting = allocator.scheduler().countInEmptyCluster(size, placement);
      if (fitting < count) {
        throw Refusal.invalid(
            "%s is a gang of %d, and the whole cluster has room for only %d of %s"
                .formatted(what, count, fitting, size));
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

  /** Refuses containers if none of the nodes that could hold them has their Java. */
  private void requireJava(String what, int version, Resources size, List<String> labels) {
    if (version == 0) {
      return;
    }
    state.nodes().stream()
        .map(Node::profile)
        .filter(node -> node.labels().containsAll(labels) && size.fitsIn(node.capacity()))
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
