package io.weft.masters.batch;

import static java.util.Objects.requireNonNull;

import io.weft.api.AppSpec;
import io.weft.api.Ask;
import io.weft.api.Container;
import io.weft.api.Outcome;
import io.weft.api.TaskSpec;
import io.weft.api.When;
import io.weft.masters.Checkpoints;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;

/**
 * Decides what a batch app asks for and when it is done. The same exits always give the same asks,
 * which is what lets a new master replay them.
 */
final class BatchPlan {
  private static final int CHECKPOINT_VERSION = 2;

  private final Map<String, Group> groups = new LinkedHashMap<>();
  private final Pipeline pipeline;
  private int firstFailureCode;
  private String firstFailure = "";

  /** {@code inherited} gives the indexes of a group that need not run. */
  BatchPlan(AppSpec spec, Function<String, BitSet> inherited) {
    for (TaskSpec task : spec.tasks()) {
      BitSet done = inherited.apply(task.name());
      groups.put(
          task.name(), task.placement().gang() ? new Gang(task, done) : new TaskGroup(task, done));
    }
    pipeline = new Pipeline(spec.tasksInOrder().stream().map(task -> group(task.name())).toList());
  }

  /** Returns the asks of the groups that have become ready. */
  List<Ask> begin() {
    return pipeline.advance().stream()
        .filter(group -> !isCutShort(group))
        .flatMap(group -> group.release().stream())
        .map(this::withFailures)
        .toList();
  }

  /** Must be called for every exit that will be replayed, before the replay begins. */
  void prepareReplay(Container ended) {
    if (group(requireNonNull(ended.task()).name()) instanceof Gang gang) {
      gang.prepareReplay(ended);
    }
  }

  /** Returns the asks that follow from an exit. */
  List<Ask> ended(Container container) {
    Group group = group(requireNonNull(container.task()).name());
    List<Ask> asks = new ArrayList<>();
    if (!pipeline.hasBegun(group)) {
      pipeline.onBegunEarlier(group);
      asks.addAll(begin());
    }
    if (isCutShort(group)) {
      return asks;
    }
    Group.ExitResult result = group.ended(container);
    if (result.failure() != null && firstFailureCode == 0) {
      firstFailureCode = result.failure().code();
      firstFailure = result.failure().message();
    }
    if (result.rerun() != null) {
      asks.add(withFailures(result.rerun()));
    } else if (!group.isUnderWay()) {
      asks.addAll(begin());
    } else if (!isCutShort(group)) {
      group.release().forEach(ask -> asks.add(withFailures(ask)));
    }
    return asks;
  }

  /** The groups whose asks and containers must go. Each then needs {@link #emptied}. */
  List<String> groupsToStop() {
    boolean cutShort = hasTooManyFailures();
    return !cutShort && !pipeline.awaitsAny()
        ? List.of()
        : groups.values().stream()
            .filter(
                group ->
                    pipeline.isAwaited(group)
                        || (cutShort && pipeline.isRunning(group) && !outlastsFailures(group)))
            .map(group -> group.spec().name())
            .toList();
  }

  /** Notes that a stopped group can have no container any more. Returns the asks that follow. */
  List<Ask> emptied(String group) {
    pipeline.onEmptied(group);
    return begin();
  }

  /** A new master may be told of a group's containers before it has begun the group itself. */
  boolean mayAskFor(Group group) {
    return pipeline.isRunning(group) && !isCutShort(group);
  }

  /** Whether a group may run no more, since some group has exceeded its {@code maxFailures}. */
  private boolean isCutShort(Group group) {
    return !outlastsFailures(group) && hasTooManyFailures();
  }

  /** Tells the tasks of a clean-up which groups have failed. Any other ask stays as it is. */
  Ask withFailures(Ask ask) {
    Group group = group(ask.firstTask().name());
    if (!group.spec().rules().when().followsFailure()) {
      return ask;
    }
    String names = String.join(" ", pipeline.failuresBefore(group));
    return ask.withLaunch(group.spec().launch().withEnv(When.FAILED_VARIABLE, names));
  }

  /**
   * How the app ends, once nothing more can run. After a failure the other tasks may finish. If a
   * group has exceeded its {@code maxFailures}, only the clean-ups may.
   */
  Optional<Outcome> outcome() {
    int total = 0;
    int failed = 0;
    int skipped = 0;
    boolean cutShort = hasTooManyFailures();
    for (Group group : groups.values()) {
      if (!pipeline.isOver(group) && (!cutShort || outlastsFailures(group))) {
        return Optional.empty();
      }
      skipped += group.unsettled();
      total += group.spec().count();
      failed += group.failed();
    }
    if (failed == 0) {
      return Optional.of(Outcome.succeeded());
    }
    String notRun =
        skipped == 0
            ? ""
            : " and "
                + skipped
                + (cutShort || stoppedAGang() ? " were stopped or never ran" : " never ran");
    String tally = total == 1 ? "" : "; " + failed + " of " + total + " tasks failed" + notRun;
    return Optional.of(Outcome.failed(firstFailureCode, firstFailure + tally));
  }

  byte[] save() {
    return Checkpoints.write(
        CHECKPOINT_VERSION,
        out -> {
          out.writeInt(firstFailureCode);
          out.writeUTF(firstFailure);
          for (Group group : groups.values()) {
            group.save(out);
          }
        });
  }

  void restore(byte[] checkpoint) {
    int version = Math.min(checkpoint[0], CHECKPOINT_VERSION);
    Checkpoints.read(
        checkpoint,
        version,
        in -> {
          firstFailureCode = in.readInt();
          firstFailure = in.readUTF();
          for (Group group : groups.values()) {
            group.restore(in, version);
          }
        });
  }

  private boolean stoppedAGang() {
    return groups.values().stream().anyMatch(group -> !group.isUnderWay() && group.unsettled() > 0);
  }

  private boolean hasTooManyFailures() {
    return firstFailureCode != 0
        && groups.values().stream().anyMatch(BatchPlan::hasTooManyFailures);
  }

  private static boolean hasTooManyFailures(Group group) {
    return group.failed() > group.spec().rules().maxFailures();
  }

  /** Only its own failures can cut a clean-up short. */
  private static boolean outlastsFailures(Group group) {
    return group.spec().rules().when().followsFailure() && !hasTooManyFailures(group);
  }

  Group group(String name) {
    return requireNonNull(groups.get(name));
  }
}
