package io.weft.engine.scheduling;

import static java.util.Objects.requireNonNull;

import io.weft.api.ContainerId;
import io.weft.api.Reason;
import io.weft.api.Resources;
import io.weft.api.Serving;
import io.weft.api.Task;
import io.weft.engine.decision.EngineLimits;
import io.weft.engine.state.App;
import io.weft.engine.state.Volume;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * What volumes, fixed ports and {@code per-node} demand of the node for a service's next instance.
 * Every way to a grant asks here, so the rules hold whatever a master asks for. The answers are
 * good until the next grant.
 */
final class InstanceConstraints {
  private static final InstanceConstraints NONE = new InstanceConstraints();

  /** For each host that has one of the instance's fixed ports in use, who uses which. */
  private final Map<String, String> portUsers = new HashMap<>();

  /** The only node that will do, and a sentence's opening that says why. */
  private @Nullable String node;

  private Reason binding = new Reason("", "");

  /** Why no node will do at present. */
  private @Nullable Reason blocker;

  private InstanceConstraints() {}

  static InstanceConstraints of(PendingRequest request, SchedulerContext context) {
    if (!request.isConstrained()) {
      return NONE;
    }
    InstanceConstraints constraints = new InstanceConstraints();
    Serving serving = requireNonNull(request.serving());
    if (request.app.state.runsPerNode(request.task())) {
      constraints.bindToSlot(request);
    }
    if (!serving.volumes().isEmpty()) {
      constraints.bindToVolumes(request, serving.volumes(), context);
    }
    if (!serving.fixedPorts().isEmpty()) {
      context.fixedPorts.findUsers(request, serving.fixedPorts().values(), constraints.portUsers);
    }
    return constraints;
  }

  @Nullable String onlyNode() {
    return node;
  }

  boolean allows(SchedulerNode candidate) {
    return blocker == null
        && (node == null || node.equals(candidate.id()))
        && (portUsers.isEmpty() || !portUsers.containsKey(candidate.node.profile().host()));
  }

  /** Why these constraints leave no node for a shape, however much room there is. */
  Optional<Reason> obstacle(Shape shape, SchedulerNodes nodes) {
    if (blocker != null) {
      return Optional.of(blocker);
    }
    if (node != null) {
      SchedulerNode only = nodes.find(node);
      return only != null && only.fitsWhenEmpty(shape)
          ? portObstacle(List.of(only))
          : Optional.of(
              new Reason(binding.code(), binding.message() + ", which " + whyUnfit(only, shape)));
    }
    List<SchedulerNode> suitable = new ArrayList<>();
    if (!portUsers.isEmpty()) {
      nodes.visit(
          null, each -> !each.fitsWhenEmpty(shape) || (suitable.add(each) && !allows(each)));
    }
    return portObstacle(suitable);
  }

  /** Words the lack of room on the only node that will do. */
  Optional<Reason> lackOfRoom(Resources free) {
    return Optional.ofNullable(node)
        .map(
            only ->
                new Reason("no-room", binding.message() + ", which has only " + free + " free"));
  }

  private Optional<Reason> portObstacle(List<SchedulerNode> suitable) {
    if (suitable.isEmpty() || suitable.stream().anyMatch(this::allows)) {
      return Optional.empty();
    }
    SchedulerNode first = suitable.get(0);
    return Optional.of(
        new Reason(
            "port",
            "its fixed port is taken on every host that it could run on; on that of %s, %s"
                .formatted(first.id(), portUsers.get(first.node.profile().host()))));
  }

  private String whyUnfit(@Nullable SchedulerNode only, Shape shape) {
    String remedy =
        binding.code().equals("volume")
            ? "; if the node is gone for good, 'weft volumes delete --force' gives the data up"
            : "";
    if (only == null || only.node.isLost()) {
      return (only == null ? "was forgotten" : "is lost") + remedy;
    }
    if (only.node.isDraining()) {
      return "takes no work until 'weft nodes resume " + only.id() + "' ends its drain";
    }
    return only.takesWork
        ? shape
            .needs()
            .lackOf(only.node.profile().abilities())
            .orElse("lacks the size, the labels or the software that the instance needs")
        : "takes no work at present; see 'weft nodes'";
  }

  private void bindToSlot(PendingRequest request) {
    Task task = request.task();
    node = request.app.state.slots().of(task.name()).get(task.index());
    binding = new Reason("per-node", "it belongs on " + node);
    if (node == null) {
      blocker = new Reason("per-node", "its node has ceased to run the service");
    }
  }

  private void bindToVolumes(PendingRequest request, List<String> names, SchedulerContext context) {
    App app = request.app.state;
    List<Volume> volumes = context.state.volumes().of(app, request.task());
    Set<String> missing = new HashSet<>(names);
    for (Volume volume : volumes) {
      missing.remove(volume.info().volume());
      String itsVolume = "its volume " + volume.info().fullName();
      ContainerId writer = volume.writer();
      if (writer != null
          && !request.follows(writer)
          && context.state.findLive(writer).isPresent()) {
        blocker = new Reason("volume", itsVolume + " is still in use by " + writer);
      } else if (node != null && !node.equals(volume.node())) {
        blocker =
            new Reason(
                "volume",
                "%s, but %s is on %s".formatted(binding.message(), itsVolume, volume.node()));
      } else {
        node = volume.node();
        binding = new Reason("volume", itsVolume + " is on " + node);
      }
    }
    if (missing.isEmpty()) {
      return;
    }
    // After a restore from a backup, a node may have a volume that the journal does not know of.
    if (context.awaitsNodes) {
      blocker = new Reason("volume", "a node that has yet to join may have its volume");
    } else if (context.state.volumes().countOf(app.user()) + missing.size()
        > EngineLimits.VOLUMES_PER_USER) {
      blocker =
          new Reason(
              "volume",
              "%s may have at most %d volumes; see 'weft volumes', and delete some"
                  .formatted(app.user(), EngineLimits.VOLUMES_PER_USER));
    }
  }
}
