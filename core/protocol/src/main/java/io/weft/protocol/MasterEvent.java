package io.weft.protocol;

import io.weft.api.AppId;
import io.weft.api.AppSpec;
import io.weft.api.ClusterNode;
import io.weft.api.Container;
import io.weft.api.ContainerId;
import io.weft.api.Preemption;
import io.weft.api.Revision;
import io.weft.api.Task;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** What the ResourceManager tells a master. */
@Tagged
public sealed interface MasterEvent {
  /**
   * The whole picture, so that a master which missed events needs nothing else.
   *
   * @param app the master's app
   * @param wanted what its owner wants
   * @param attempt which of the app's masters this is, from 1
   * @param checkpoint the last one saved
   * @param exitsCovered how many exits the checkpoint accounts for
   * @param exits those that followed, in order
   * @param live the app's other containers that have not ended; none for a master that registers
   *     again and hears only of exits
   * @param waiting by key, the next task of each ask that is not used up
   * @param draining the nodes that are being emptied
   * @param unlaunched those of {@code live} whose work the master has yet to choose
   * @param nodes all of them, for a user's master
   * @param inherited by group, the indexes that succeeded in the app that this one reruns, as a bit
   *     set
   */
  record Registered(
      AppId app,
      Revised wanted,
      int attempt,
      @Nullable Blob checkpoint,
      long exitsCovered,
      List<Container> exits,
      List<Container> live,
      Map<String, Task> waiting,
      Draining draining,
      List<ContainerId> unlaunched,
      List<ClusterNode> nodes,
      Map<String, Blob> inherited)
      implements MasterEvent {}

  /** The app's current revision, and the last version that was accepted, or 0. */
  record Revised(Revision revision, int acceptedVersion) implements MasterEvent {}

  /** A container waits for the master to choose its work. */
  record Granted(Container container) implements MasterEvent {}

  record NodeChanged(ClusterNode node) implements MasterEvent {}

  /** A container was granted, became ready or was told to stop. */
  record Changed(Container container) implements MasterEvent {
    /** The batch master needs only exits, unless it may have to stop stragglers or a gang. */
    public static boolean isSentFor(AppSpec spec) {
      return spec.tasks().isEmpty()
          || spec.tasks().stream()
              .anyMatch(task -> task.rules().speculate() || task.placement().gang());
    }
  }

  record Draining(List<String> nodes) implements MasterEvent {}

  /** It replaces any earlier notice. */
  record Preempting(Preemption notice) implements MasterEvent {}

  /** The app's next exit. */
  record Exited(Container container) implements MasterEvent {}

  /** The answer to the call with this number, once it is in the journal. */
  record Answered(long number, @Nullable Problem problem, @Nullable SchedulingStatus prospects)
      implements MasterEvent {}
}
