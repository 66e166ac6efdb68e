package io.weft.engine.nodes;

import io.weft.api.AppId;
import io.weft.api.Container;
import io.weft.api.Durations;
import io.weft.api.Exit;
import io.weft.api.Resources;
import io.weft.api.Task;
import io.weft.engine.decision.Ledger;
import io.weft.engine.state.AppContainers;
import io.weft.engine.state.ClusterState;
import io.weft.engine.state.Node;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Tells a node where launches keep failing from work that fails everywhere, and sets such a node
 * aside.
 *
 * <p>A failure counts against a node if the node blames itself, or if the same work has started on
 * another. Once work has failed on several nodes, or on the last one left, the fault is its own,
 * and those nodes are pardoned. None of this is journaled: a node that is still broken soon shows
 * it again.
 */
public final class LaunchFailureTracker {
  private static final int STRIKES = 3;
  private static final int FEWEST_NODES_TO_BLAME_WORK = 3;
  private static final int EXCUSES_PER_WORK = 1000;
  private static final long FIRST_PAUSE_MILLIS = 60_000;
  private static final int MAX_DOUBLINGS = 4;

  /** Containers that are launched alike. A master has no name. */
  private record Work(AppId app, String name, int version) {
    static Work of(Container container) {
      Task task = container.task();
      return task == null
          ? new Work(container.app(), "", 0)
          : new Work(container.app(), task.name(), task.version());
    }
  }

  private static final class Trial {
    final Set<String> failedOn = new TreeSet<>();
    int excuses;
    boolean atFault;
  }

  /** A node's failures since its last launch that worked. */
  private static final class Suspect {
    final List<Work> strikes = new ArrayList<>();
    @Nullable String setAsideFor;
    long untilMillis;
    int pauses;
  }

  private final Map<Work, Trial> trials = new HashMap<>();
  private final Map<String, Suspect> suspects = new TreeMap<>();
  private final Ledger ledger;
  private final ClusterState state;

  LaunchFailureTracker(Ledger ledger) {
    this.ledger = ledger;
    this.state = ledger.state();
  }

  public Optional<String> whySetAside(String node) {
    return Optional.ofNullable(suspects.get(node)).map(suspect -> suspect.setAsideFor);
  }

  public void started(Container container) {
    // A built-in master starts on any node, and so proves nothing.
    if (suspects.containsKey(container.node())
        && !container.resources().equals(Resources.NONE)
        && whySetAside(container.node()).isEmpty()) {
      suspects.remove(container.node());
    }
  }

  /** Returns whether the failure is not the work's own, and so costs it no retry. */
  public boolean excuses(Container failed, Exit exit, Predicate<Node> takesWork, long nowMillis) {
    Work work = Work.of(failed);
    Trial trial = trials.computeIfAbsent(work, first -> new Trial());
    trial.failedOn.add(failed.node());
    if (trial.atFault) {
      return false;
    }
    if (trial.excuses >= EXCUSES_PER_WORK
        || trial.failedOn.size() >= FEWEST_NODES_TO_BLAME_WORK + state.nodes().size() / 20
        || !hasNodeLeft(failed, trial, takesWork)) {
      trial.atFault = true;
      trial.failedOn.forEach(node -> pardon(node, work));
      return false;
    }
    Predicate<Container> elsewhere =
        other -> Work.of(other).equals(work) && !trial.failedOn.contains(other.node());
    AppContainers siblings = state.app(failed.app()).containers();
    boolean nodesFault =
        exit.excused()
            || siblings.all().stream().anyMatch(elsewhere.and(other -> other.pid() != null));
    if (nodesFault) {
      strike(failed.node(), work, exit, nowMillis);
    }
    // One that is about to start elsewhere will soon show whose fault it is.
    boolean excused = nodesFault || siblings.newestFirst().anyMatch(elsewhere);
    trial.excuses += excused ? 1 : 0;
    return excused;
  }

  /** Gives a node work again, as when an administrator has mended it. */
  public void clear(String node) {
    if (suspects.remove(node) != null) {
      ledger.nodeChanged(node);
    }
  }

  /** After its pause a node is on probation: one more failure sets it aside for twice as long. */
  public void tick(long nowMillis) {
    trials
        .keySet()
        .removeIf(work -> state.findApp(work.app()).filter(app -> !app.hasEnded()).isEmpty());
    suspects.forEach(
        (node, suspect) -> {
          if (suspect.setAsideFor != null && nowMillis >= suspect.untilMillis) {
            suspect.setAsideFor = null;
            ledger.nodeChanged(node);
          }
        });
  }

  private boolean hasNodeLeft(Container failed, Trial trial, Predicate<Node> takesWork) {
    List<String> labels =
        state.askOf(failed).map(ask -> ask.placement().labels()).orElse(List.of());
    return state.nodes().stream()
        .filter(takesWork)
        .anyMatch(
            node ->
                !trial.failedOn.contains(node.id())
                    && failed.resources().fitsIn(node.profile().capacity())
                    && node.profile().labels().containsAll(labels));
  }

  private void strike(String node, Work work, Exit exit, long nowMillis) {
    Suspect suspect = suspects.computeIfAbsent(node, first -> new Suspect());
    if (suspect.setAsideFor != null) {
      return;
    }
    if (suspect.strikes.size() == STRIKES) {
      suspect.strikes.remove(0);
    }
    suspect.strikes.add(work);
    if (suspect.strikes.size() == STRIKES) {
      long pauseMillis = FIRST_PAUSE_MILLIS << Math.min(suspect.pauses++, MAX_DOUBLINGS);
      suspect.untilMillis = nowMillis + pauseMillis;
      suspect.setAsideFor =
          "launches keep failing there, so it gets no work for %s; the last, of %s, %s"
              .formatted(
                  Durations.format(Duration.ofMillis(pauseMillis)), work.app(), exit.message());
      ledger.nodeChanged(node);
      ledger
          .events()
          .happened(node, "set-aside", node + " is set aside: " + suspect.setAsideFor, nowMillis);
    }
  }

  private void pardon(String node, Work work) {
    Suspect suspect = suspects.get(node);
    if (suspect != null && suspect.strikes.removeIf(work::equals) && suspect.pauses <= 1) {
      suspect.setAsideFor = null;
      suspect.pauses = 0;
      ledger.nodeChanged(node);
    }
  }
}
