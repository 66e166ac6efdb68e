package io.weft.engine.query;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toSet;

import io.weft.api.Container;
import io.weft.api.ContainerId;
import io.weft.api.Exit;
import io.weft.api.Reason;
import io.weft.api.Resources;
import io.weft.api.Task;
import io.weft.engine.apps.Allocator;
import io.weft.engine.decision.ImagePulls;
import io.weft.engine.decision.Ledger;
import io.weft.engine.nodes.NodeLiveness;
import io.weft.engine.proxy.ProxyManager;
import io.weft.engine.state.App;
import io.weft.engine.state.Asks;
import io.weft.engine.state.ClusterState;
import io.weft.engine.state.Node;
import io.weft.engine.state.NodeNeeds;
import io.weft.protocol.FeatureLevel;
import io.weft.protocol.NodeProfile;
import io.weft.protocol.report.PullReport;
import io.weft.protocol.report.RolloutReport;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Says in a few words what a live app waits for, or what is wrong with it. */
final class StatusMessages {
  private static final int MAX_PULLS = 100;

  private final ImagePulls pulls;
  private final ClusterState state;
  private final NodeLiveness liveness;
  private final Allocator allocator;
  private final ProxyManager proxies;

  StatusMessages(Ledger ledger, NodeLiveness liveness, Allocator allocator, ProxyManager proxies) {
    this.pulls = ledger.pulls();
    this.state = ledger.state();
    this.liveness = liveness;
    this.allocator = allocator;
    this.proxies = proxies;
  }

  /** The text is empty if all is well. */
  String of(App app, @Nullable RolloutReport rollout) {
    SortedMap<ContainerId, PullReport> pulling = pulls.of(app.id());
    String other = besidesPulls(app, rollout);
    if (pulling.isEmpty()) {
      return other;
    }
    // The pull comes first, where AppReport.waitsForImage looks for it.
    return pulling.values().iterator().next().describe() + (other.isEmpty() ? "" : "; " + other);
  }

  private String besidesPulls(App app, @Nullable RolloutReport rollout) {
    if (app.containers().all().isEmpty() && allocator.scheduler().isHeldBack(app.id())) {
      return "waiting for other apps to end";
    }
    if (app.needsMaster() && state.nodes().stream().noneMatch(liveness::takesWork)) {
      return "waiting for a healthy node";
    }
    if (waitsForNewerNode(app)) {
      return "waiting for a node at feature level " + app.featureLevel();
    }
    Optional<String> obstacle =
        rollout == null ? Optional.empty() : allocator.scheduler().obstacle(app.id());
    return obstacle
        .or(() -> unmetNeed(app))
        .or(() -> waitOfAsks(app))
        .orElseGet(() -> rollout == null ? "" : troubleOfServices(app, rollout));
  }

  /** A reason for each node and image, however many containers wait for that pull. */
  List<Reason> whyNotStarted(App app) {
    Map<List<String>, List<Container>> byPull = new LinkedHashMap<>();
    pulls
        .of(app.id())
        .forEach(
            (id, pull) -> {
              Container container = app.containers().get(id);
              byPull
                  .computeIfAbsent(
                      List.of(container.node(), pull.image()), first -> new ArrayList<>())
                  .add(container);
            });
    return byPull.values().stream().limit(MAX_PULLS).map(this::waitForPull).toList();
  }

  private Reason waitForPull(List<Container> waiting) {
    Container first = waiting.get(0);
    return new Reason(
        "pulling",
        "%s %s to start, because %s is %s"
            .formatted(
                first.task() == null ? "the master" : first.task(),
                waiting.size() == 1 ? "waits" : "and " + (waiting.size() - 1) + " more wait",
                first.node(),
                requireNonNull(pulls.of(first)).describe()));
  }

  private Optional<String> waitOfAsks(App app) {
    for (Asks.Progress head : app.asks().heads()) {
      Resources size = head.size();
      if (state.nodes().stream()
          .noneMatch(node -> liveness.takesWork(node) && size.fitsIn(node.profile().capacity()))) {
        return Optional.of("waiting for a node that can fit " + size + ", as no healthy one can");
      }
    }
    if (app.asks().waiting() > 0) {
      return Optional.of(
          app.asks().heads().isEmpty() ? "pausing before a retry" : "waiting for resources");
    }
    return Optional.empty();
  }

  private String troubleOfServices(App app, RolloutReport rollout) {
    String failure = lastFailure(app, rollout);
    return failure.isEmpty() ? proxies.statusOf(app) : failure;
  }

  private Optional<String> unmetNeed(App app) {
    Stream<NodeNeeds> waiting =
        app.needsMaster()
            ? Stream.of(NodeNeeds.ofMaster(app))
            : app.asks().heads().stream().map(head -> NodeNeeds.of(app, head.ask()));
    return waiting.flatMap(needs -> unmetNeed(needs).stream()).findFirst();
  }

  private Optional<String> unmetNeed(NodeNeeds needs) {
    if (needs.minJava() > 0
        && workingNodes().allMatch(node -> node.newestJava() < needs.minJava())) {
      return Optional.of("waiting for a healthy node with Java " + needs.minJava());
    }
    return workingNodes().anyMatch(node -> needs.areMetBy(node.abilities()))
        ? Optional.empty()
        : Optional.of(needs.lacksOf(workingNodes()))
            .filter(lacks -> !lacks.isEmpty())
            .map(lacks -> "waiting for another node, since " + lacks);
  }

  private Stream<NodeProfile> workingNodes() {
    return state.nodes().stream().filter(liveness::takesWork).map(Node::profile);
  }

  /** Whether the app waits for a container that only nodes of a lower feature level would suit. */
  private boolean waitsForNewerNode(App app) {
    return app.featureLevel() > FeatureLevel.FIRST
        && (app.needsMaster()
            ? suitsOnlyOlderNodes(app, app.submitted().master().resources(), List.of())
            : app.asks().heads().stream()
                .anyMatch(
                    head ->
                        suitsOnlyOlderNodes(app, head.size(), head.ask().placement().labels())));
  }

  private boolean suitsOnlyOlderNodes(App app, Resources size, List<String> labels) {
    Predicate<Node> suitable =
        node ->
            liveness.takesWork(node)
                && size.fitsIn(node.profile().capacity())
                && node.profile().labels().containsAll(labels);
    return state.nodes().stream().filter(suitable).noneMatch(node -> node.understands(app))
        && state.nodes().stream().anyMatch(suitable);
  }

  /** Why a service lacks an instance, if the reason is a failure. Otherwise the text is empty. */
  private static String lastFailure(App app, RolloutReport rollout) {
    Set<String> lacking =
        rollout.services().stream()
            .filter(service -> service.ready() < service.instances() + rollout.canariesOf(service))
            .map(RolloutReport.Service::name)
            .collect(toSet());
    Set<String> seen = new HashSet<>();
    List<Container> all = app.containers().all();
    for (int position = all.size() - 1; position >= 0; position--) {
      Container each = all.get(position);
      Task task = each.task();
      Exit exit = each.exit();
      boolean relevant =
          task != null && lacking.contains(task.name()) && (exit != null || each.becameReady());
      if (relevant
          && seen.add(requireNonNull(task).name() + "/" + task.index())
          && exit != null
          && each.stopCause() == null) {
        return "restarting " + task + ", which " + exit.message();
      }
    }
    return "";
  }
}
