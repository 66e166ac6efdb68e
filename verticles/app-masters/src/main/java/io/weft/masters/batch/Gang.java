package io.weft.masters.batch;

import static java.util.Objects.requireNonNull;

import io.weft.api.Ask;
import io.weft.api.Container;
import io.weft.api.Exit;
import io.weft.api.Task;
import io.weft.api.TaskSpec;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.util.BitSet;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * A group whose tasks depend on each other, so that they start together on every attempt.
 *
 * <p>When one member cannot go on, the others are stopped. The attempt is judged only once all have
 * ended: members often crash because a peer's node has died, long before that node counts as lost.
 * Waiting also keeps two attempts from meeting each other.
 */
final class Gang implements Group {
  /** What happens to the current attempt. Checkpoints store the names of these constants. */
  private enum Disposition {
    /** The members run to their own ends. */
    FINISH,
    /** The gang has failed for good. */
    GIVE_UP,
    /** A member has failed, and the next attempt uses a retry. */
    RETRY,
    /** The cluster has ended a member. The next attempt uses no retry, whatever the others did. */
    RESTART
  }

  private final TaskSpec spec;
  private final Map<Integer, Integer> lastSingleAttempts = new TreeMap<>();

  /** The members of the current attempt that have ended. */
  private BitSet ended;

  private int attempt = 1;
  private Interruptions interruptions = Interruptions.NONE;
  private Disposition disposition = Disposition.FINISH;
  private boolean asked;
  private int succeeded;
  private int failed;

  /** The first failure of the current attempt. */
  private @Nullable Failure failure;

  /** {@code inherited} holds all of the gang's members, or none. */
  Gang(TaskSpec spec, BitSet inherited) {
    this.spec = spec;
    this.ended = inherited;
    this.succeeded = inherited.cardinality();
  }

  @Override
  public TaskSpec spec() {
    return spec;
  }

  @Override
  public int failed() {
    return isUnderWay() ? 0 : failed;
  }

  @Override
  public int unsettled() {
    return isUnderWay() ? spec.count() : spec.count() - succeeded - failed;
  }

  @Override
  public boolean isUnderWay() {
    return ended.cardinality() < spec.count();
  }

  @Override
  public List<Ask> release() {
    if (asked || !isUnderWay()) {
      return List.of();
    }
    asked = true;
    return List.of(ask());
  }

  /**
   * Notes an exit that is about to be replayed. Release 0.1.0 ran a single member again by itself.
   * Only the last run of such a member may count, or a gang that has long finished would start
   * again.
   */
  void prepareReplay(Container member) {
    Task task = requireNonNull(member.task());
    if (attemptOf(member) == 1) {
      lastSingleAttempts.merge(task.index(), task.attempt(), Math::max);
    }
  }

  /** Whether a live member should be stopped, since its attempt cannot succeed any more. */
  boolean mustStop(Container member) {
    int memberAttempt = attemptOf(member);
    return memberAttempt < attempt
        || (memberAttempt == attempt && disposition != Disposition.FINISH);
  }

  @Override
  public ExitResult ended(Container member) {
    Task task = requireNonNull(member.task());
    int index = task.index();
    if (attemptOf(member) != attempt
        || ended.get(index)
        || (attempt == 1 && task.attempt() < lastSingleAttempts.getOrDefault(index, 1))) {
      return ExitResult.NONE;
    }
    ended.set(index);
    count(member, requireNonNull(member.exit()));
    if (isUnderWay()) {
      return ExitResult.NONE;
    }
    return switch (disposition) {
      case FINISH, GIVE_UP -> conclude();
      case RETRY -> new ExitResult(retry(member), null);
      case RESTART -> new ExitResult(nextAttempt(), null);
    };
  }

  @Override
  public void save(DataOutputStream out) throws IOException {
    byte[] bits = ended.toByteArray();
    out.writeInt(bits.length);
    out.write(bits);
    out.writeInt(attempt);
    interruptions.save(out);
    out.writeUTF(disposition.name());
    out.writeBoolean(asked);
    out.writeInt(succeeded);
    out.writeInt(failed);
    out.writeBoolean(failure != null);
    if (failure != null) {
      failure.save(out);
    }
  }

  @Override
  public void restore(DataInputStream in, int version) throws IOException {
    if (version == 1) {
      restoreAsSingleTasks(in);
      return;
    }
    ended = BitSet.valueOf(in.readNBytes(in.readInt()));
    attempt = in.readInt();
    interruptions = Interruptions.read(in);
    disposition = Disposition.valueOf(in.readUTF());
    asked = in.readBoolean();
    succeeded = in.readInt();
    failed = in.readInt();
    failure = in.readBoolean() ? Failure.read(in) : null;
  }

  /** Version 1 saved a gang like any other group. */
  private void restoreAsSingleTasks(DataInputStream in) throws IOException {
    TaskGroup tasks = new TaskGroup(spec, new BitSet());
    tasks.restore(in, 1);
    ended = tasks.settled();
    failed = tasks.failed();
    succeeded = ended.cardinality() - failed;
  }

  private void count(Container member, Exit exit) {
    if (exit.succeeded()) {
      succeeded++;
    } else if (exit.isClustersDoing()) {
      interrupt(member, exit);
    } else if (disposition == Disposition.FINISH) {
      fail(member, exit);
    }
  }

  /** However many members the cluster ends, the attempt counts as one interruption. */
  private void interrupt(Container member, Exit exit) {
    if (disposition == Disposition.RESTART || interruptions.areTooMany()) {
      return;
    }
    interruptions = interruptions.plus(exit);
    disposition = interruptions.areTooMany() ? Disposition.GIVE_UP : Disposition.RESTART;
    if (disposition == Disposition.GIVE_UP) {
      failed = 1;
      failure = Failure.of(member);
    }
  }

  private void fail(Container member, Exit exit) {
    failed++;
    if (failure == null) {
      failure = Failure.of(member);
    }
    if (failed == 1 && interruptions.allowRetry(spec, attempt, exit)) {
      disposition = Disposition.RETRY;
    } else if (failed > spec.rules().maxFailures()) {
      disposition = Disposition.GIVE_UP;
    }
  }

  private ExitResult conclude() {
    ExitResult last = new ExitResult(null, failure);
    failure = null; // The plan keeps the failure from here on, so checkpoints stay small.
    return last;
  }

  private Ask retry(Container last) {
    String node = requireNonNull(failure).node();
    int retry = interruptions.retryAfter(attempt);
    return nextAttempt()
        .withPlacement(TaskGroup.avoiding(node, spec.placement()))
        .withPauseAfter(last, spec.rules().pauseBefore(retry));
  }

  private Ask nextAttempt() {
    attempt++;
    ended.clear();
    disposition = Disposition.FINISH;
    succeeded = 0;
    failed = 0;
    failure = null;
    return ask().withPriority(TaskGroup.RERUN_PRIORITY);
  }

  private Ask ask() {
    return new Ask(
        keyOf(attempt),
        spec.count(),
        spec.resources(),
        0,
        spec.launch(),
        new Task(spec.name(), 0, spec.count(), attempt),
        spec.placement());
  }

  private String keyOf(int number) {
    return number == 1 ? spec.name() : spec.name() + "/gang/" + number;
  }

  /** A member that a master of release 0.1.0 ran again alone belongs to the first attempt. */
  private int attemptOf(Container member) {
    int number = requireNonNull(member.task()).attempt();
    return keyOf(number).equals(member.ask()) ? number : 1;
  }
}
