package io.weft.engine.nodes;

import io.weft.api.AppId;
import io.weft.api.Container;
import io.weft.api.Durations;
import io.weft.api.Exit;
import io.weft.api.Image;
import io.weft.api.Launch;
import io.weft.api.Resources;
import io.weft.api.Task;
import io.weft.engine.decision.Ledger;
import io.weft.engine.state.App;
import io.weft.engine.state.AppContainers;
import io.weft.engine.state.ClusterState;
import io.weft.engine.state.Node;
import io.weft.engine.state.NodeNeeds;
import io.weft.engine.state.UnsuitableNodes;
import io.weft.engine.state.Volume;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Sets a node aside when launches keep failing there, and tells that case from work that fails
 * everywhere.
 *
 * <p>A failure counts against a node if the node blames itself, or if the same work has started on
 * another node. Once the work has failed on several nodes, or on the last node left, the work is at
 * fault, and its failures stop counting against those nodes. Nothing here is journaled: a node that
 * is still broken soon fails again.
 *
 * <p>Work with an image counts only if the node blames itself. Its start on another node proves
 * nothing, since that node may have the image cached, or be of another platform.
 */
public final class LaunchFailureTracker {
  private static final int FAILURES_TO_SET_ASIDE = 3;
  private static final int FEWEST_NODES_TO_BLAME_WORK = 3;
  private static final int MAX_EXCUSED_PER_WORK = 1000;
  private static final long FIRST_PAUSE_MILLIS = 60_000;
  private static final int MAX_DOUBLINGS = 4;

  /** After this an app tries all nodes again, so that it does not wait for one that has left. */
  private static final long UNSUITABLE_MILLIS = 600_000;

  /** Identifies containers that are launched alike. For a master, the name is empty. */
  private record Work(AppId app, String name, int version) {
    static Work of(Container container) {
      Task task = container.task();
      return task == null
          ? new Work(container.app(), "", 0)
          : new Work(container.app(), task.name(), task.version());
    }
  }

  private static final class WorkFailures {
    final Set<String> failedOn = new TreeSet<>();
    int excusedCount;
    boolean atFault;
  }

  /** A node's failures since its last launch that worked. */
  private static final class NodeFailures {
    final List<Work> failures = new ArrayList<>();
    @Nullable String setAsideFor;
    long untilMillis;
    int pauses;
  }

  private final Map<Work, WorkFailures> byWork = new HashMap<>();
  private final Map<String, NodeFailures> byNode = new TreeMap<>();
  private final Map<AppId, Long> unsuitableUntilMillis = new LinkedHashMap<>();
  private final Ledger ledger;
  private final ClusterState state;

  LaunchFailureTracker(Ledger ledger) {
    this.ledger = ledger;
    this.state = ledger.state();
  }

  public Optional<String> whySetAside(String node) {
    return Optional.ofNullable(byNode.get(node)).map(ofNode -> ofNode.setAsideFor);
  }

  public void onStarted(Container container) {
    // A built-in master starts on any node, and so proves nothing.
    if (byNode.containsKey(container.node())
        && !container.resources().equals(Resources.NONE)
        && whySetAside(container.node()).isEmpty()) {
      byNode.remove(container.node());
    }
  }

  /**
   * Notes a failed launch. Returns whether the failure is excused: it is not the work's fault, and
   * so costs no retry.
   */
  boolean onLaunchFailed(Container failed, Exit exit, Predicate<Node> takesWork, long nowMillis) {
    Image image = state.launchOf(failed).map(Launch::image).orElse(null);
    if (exit.isImageRefused() || (image != null && !exit.excused()) || isBoundToNode(failed)) {
      return false;
    }
    return (image != null && exit.isForOtherPlatform())
        ? keepOffNode(failed, image, takesWork, nowMillis)
        : weighFailure(failed, exit, takesWork, nowMillis);
  }

  /** Keeps the app's containers of this image off the node. Returns false if no node is left. */
  private boolean keepOffNode(
      Container failed, Image image, Predicate<Node> takesWork, long nowMillis) {
    WorkFailures ofWork = byWork.computeIfAbsent(Work.of(failed), first -> new WorkFailures());
    if (ofWork.atFault) {
      return false;
    }
    UnsuitableNodes unsuitable = state.app(failed.app()).unsuitableNodes();
    unsuitable.add(image, failed.task(), failed.node());
    unsuitableUntilMillis.put(failed.app(), nowMillis + UNSUITABLE_MILLIS);
    ledger.needsChanged(failed.app());
    // An ask that names no launch is not kept off the node, and could return there for ever.
    ofWork.atFault =
        !NodeNeeds.of(state, failed).unsuitable().contains(failed.node())
            || !hasNodeLeft(failed, ofWork, takesWork);
    if (ofWork.atFault) {
      unsuitable.remove(image, failed.task());
    }
    return !ofWork.atFault;
  }

  private boolean weighFailure(
      Container failed, Exit exit, Predicate<Node> takesWork, long nowMillis) {
    Work work = Work.of(failed);
    WorkFailures ofWork = byWork.computeIfAbsent(work, first -> new WorkFailures());
    ofWork.failedOn.add(failed.node());
    if (ofWork.atFault) {
      return false;
    }
    if (ofWork.excusedCount >= MAX_EXCUSED_PER_WORK
        || ofWork.failedOn.size() >= FEWEST_NODES_TO_BLAME_WORK + state.nodes().size() / 20
        || !hasNodeLeft(failed, ofWork, takesWork)) {
      ofWork.atFault = true;
      ofWork.failedOn.forEach(node -> discountFailures(node, work));
      return false;
    }
    Predicate<Container> elsewhere =
        other -> Work.of(other).equals(work) && !ofWork.failedOn.contains(other.node());
    AppContainers siblings = state.app(failed.app()).containers();
    boolean nodesFault =
        exit.excused()
            || siblings.all().stream().anyMatch(elsewhere.and(other -> other.pid() != null));
    if (nodesFault) {
      countFailure(failed.node(), work, exit.message(), nowMillis);
    }
    // A container that is about to start elsewhere will soon show whether the node or the work is
    // at fault.
    boolean excused = nodesFault || siblings.newestFirst().anyMatch(elsewhere);
    ofWork.excusedCount += excused ? 1 : 0;
    return excused;
  }

  /**
   * Forgets a node's failures so that it gets work again, as when an administrator has repaired it.
   */
  void clear(String node) {
    if (byNode.remove(node) != null) {
      ledger.nodeChanged(node);
    }
  }

  /** Ends the pauses that are over. One more failure then sets the node aside for twice as long. */
  void tick(long nowMillis) {
    byWork
        .keySet()
        .removeIf(work -> state.findApp(work.app()).filter(app -> !app.hasEnded()).isEmpty());
    unsuitableUntilMillis.forEach(
        (id, untilMillis) -> {
          if (nowMillis >= untilMillis) {
            state.findApp(id).ifPresent(app -> app.unsuitableNodes().clear());
            ledger.needsChanged(id);
          }
        });
    unsuitableUntilMillis.values().removeIf(untilMillis -> nowMillis >= untilMillis);
    byNode.forEach(
        (node, ofNode) -> {
          if (ofNode.setAsideFor != null && nowMillis >= ofNode.untilMillis) {
            ofNode.setAsideFor = null;
            ledger.nodeChanged(node);
          }
        });
  }

  /** Such an instance can be tried on no other node, so it pauses between its attempts instead. */
  private boolean isBoundToNode(Container instance) {
    App app = state.app(instance.app());
    Task task = instance.task();
    return task != null
        && app.spec().hasServices()
        && (app.runsPerNode(task)
            || state.volumes().of(app, task).stream().anyMatch(Volume::created));
  }

  private boolean hasNodeLeft(Container failed, WorkFailures ofWork, Predicate<Node> takesWork) {
    NodeNeeds needs = NodeNeeds.of(state, failed);
    return state.nodes().stream()
        .filter(takesWork)
        .anyMatch(
            node ->
                !ofWork.failedOn.contains(node.id())
                    && failed.resources().fitsIn(node.profile().capacity())
                    && needs.areMetBy(node.profile()));
  }

  private void countFailure(String node, Work work, String message, long nowMillis) {
    NodeFailures ofNode = byNode.computeIfAbsent(node, first -> new NodeFailures());
    if (ofNode.setAsideFor != null) {
      return;
    }
    if (ofNode.failures.size() == FAILURES_TO_SET_ASIDE) {
      ofNode.failures.remove(0);
    }
    ofNode.failures.add(work);
    if (ofNode.failures.size() == FAILURES_TO_SET_ASIDE) {
      long pauseMillis = FIRST_PAUSE_MILLIS << Math.min(ofNode.pauses++, MAX_DOUBLINGS);
      ofNode.untilMillis = nowMillis + pauseMillis;
      ofNode.setAsideFor =
          "launches keep failing there, so it gets no work for %s; the last, of %s, %s"
              .formatted(Durations.format(Duration.ofMillis(pauseMillis)), work.app(), message);
      ledger.nodeChanged(node);
      ledger
          .events()
          .recordClusterEvent(
              node, "set-aside", node + " is set aside: " + ofNode.setAsideFor, nowMillis);
    }
  }

  private void discountFailures(String node, Work work) {
    NodeFailures ofNode = byNode.get(node);
    if (ofNode != null && ofNode.failures.removeIf(work::equals) && ofNode.pauses <= 1) {
      ofNode.setAsideFor = null;
      ofNode.pauses = 0;
      ledger.nodeChanged(node);
    }
  }
}
