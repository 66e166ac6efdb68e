package io.weft.masters.batch;

import static java.util.Objects.requireNonNull;

import io.weft.api.AppSpec;
import io.weft.api.Ask;
import io.weft.api.Container;
import io.weft.api.Outcome;
import io.weft.api.TaskSpec;
import io.weft.masters.Checkpoints;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;

/**
 * Decides what a batch app asks for and when it is done. The same exits always give the same asks,
 * which is what lets a new master replay them.
 */
final class BatchPlan {
  private static final int CHECKPOINT_VERSION = 2;

  private final Map<String, Group> groups = new LinkedHashMap<>();
  private final Set<String> begun = new HashSet<>();
  private int firstFailureCode;
  private String firstFailure = "";

  /** {@code inherited} gives the indexes of a group that need not run. */
  BatchPlan(AppSpec spec, Function<String, BitSet> inherited) {
    for (TaskSpec task : spec.tasks()) {
      BitSet done = inherited.apply(task.name());
      groups.put(
          task.name(), task.placement().gang() ? new Gang(task, done) : new TaskGroup(task, done));
    }
  }

  /** Returns the asks of the groups that have become ready. */
  List<Ask> begin() {
    List<Ask> asks = new ArrayList<>();
    for (Group group : groups.values()) {
      boolean ready =
          group.spec().after().stream().allMatch(earlier -> group(earlier).hasSucceeded());
      if (ready && begun.add(group.spec().name())) {
        asks.addAll(group.release());
      }
    }
    return asks;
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
    Group.ExitResult result = group.ended(container);
    if (result.rerun() != null) {
      return List.of(result.rerun());
    }
    if (result.failure() != null && firstFailureCode == 0) {
      firstFailureCode = result.failure().code();
      firstFailure = result.failure().message();
    }
    return group.hasSucceeded() ? begin() : hasTooManyFailures() ? List.of() : group.release();
  }

  /**
   * How the app ends, once nothing more can run. After a failure the other tasks may finish, unless
   * a group has exceeded its {@code maxFailures}.
   */
  Optional<Outcome> outcome() {
    int total = 0;
    int failed = 0;
    int skipped = 0;
    boolean cutShort = hasTooManyFailures();
    for (Group group : groups.values()) {
      if (!cutShort && begun.contains(group.spec().name()) && group.isUnderWay()) {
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
        && groups.values().stream()
            .anyMatch(group -> group.failed() > group.spec().rules().maxFailures());
  }

  Group group(String name) {
    return requireNonNull(groups.get(name));
  }
}
