package io.weft.protocol.master;

import io.weft.api.AppId;
import io.weft.api.AppSpec;
import io.weft.api.Canaries;
import io.weft.api.ClusterNode;
import io.weft.api.Container;
import io.weft.api.ContainerId;
import io.weft.api.Preemption;
import io.weft.api.Revision;
import io.weft.api.Task;
import io.weft.api.Upstream;
import io.weft.protocol.Blob;
import io.weft.protocol.Problem;
import io.weft.protocol.Tagged;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A message from the ResourceManager to a master. */
@Tagged
public sealed interface MasterEvent {
  /**
   * The answer to {@link MasterCall.Register}. It holds the app's whole state, so a master that has
   * missed events needs nothing else.
   *
   * @param app the master's app
   * @param wanted the revision that the app's owner wants
   * @param attempt which of the app's masters this is, from 1
   * @param checkpoint the last checkpoint that was saved
   * @param exitsCovered how many exits the checkpoint accounts for
   * @param exits the exits that followed, in order
   * @param live the app's other containers that have not ended; empty for a master that registers
   *     again and is sent only exits
   * @param waiting by key, the next task of each ask that is not used up
   * @param draining the nodes that are being drained
   * @param unlaunched the containers in {@code live} whose launch the master has yet to choose
   * @param nodes all nodes, if this is a user's master
   * @param inherited if the app is a rerun: by group, a bit set of the indexes that succeeded in
   *     the original app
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

  /**
   * The app's current revision.
   *
   * @param acceptedVersion the last version that was accepted, or 0
   * @param stable what keeps running while the revision waits for its promotion, or else null
   * @param canariesReady as {@link Canaries#ready}
   */
  record Revised(
      Revision revision, int acceptedVersion, @Nullable Revision stable, boolean canariesReady)
      implements MasterEvent {}

  /**
   * A container was granted for an ask without a launch, and waits for the master to choose one.
   */
  record Granted(Container container) implements MasterEvent {}

  record NodeChanged(ClusterNode node) implements MasterEvent {}

  /**
   * A container was granted, became ready or was told to stop; or started, if its app speculates.
   */
  record Changed(Container container) implements MasterEvent {
    /**
     * Whether an app's master is sent these events. The batch master needs only exits, unless it
     * may have to stop stragglers or a gang, or to empty a group before its clean-up.
     */
    public static boolean isSentFor(AppSpec spec) {
      return spec.tasks().isEmpty()
          || spec.tasks().stream()
              .anyMatch(
                  task ->
                      task.rules().speculate()
                          || task.placement().gang()
                          || task.rules().when().followsFailure());
    }
  }

  record Draining(List<String> nodes) implements MasterEvent {}

  /** The services that the app's instances may start with, of those that its services use. */
  record Upstreams(List<Upstream> available) implements MasterEvent {}

  /** A notice of preemption, which replaces any earlier notice. */
  record Preempting(Preemption notice) implements MasterEvent {}

  /** For each per-node service, the indexes that should run, each with its node. */
  record NodeSlots(Map<String, Map<Integer, String>> byService) implements MasterEvent {}

  /** The app's next exit. */
  record Exited(Container container) implements MasterEvent {}

  /**
   * The answer to the call with this number, sent once the call's effect is in the journal.
   *
   * @param problem why the call was refused, or null
   * @param prospects the status that a {@link MasterCall.Inquire} asked for; null for other calls
   */
  record Answered(long number, @Nullable Problem problem, @Nullable SchedulingStatus prospects)
      implements MasterEvent {}
}
