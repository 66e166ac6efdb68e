package io.weft.protocol;

import io.weft.api.AppId;
import io.weft.api.Container;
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
   * @param live the app's other containers that have not ended; none for a master of tasks that
   *     registers again
   * @param waiting by key, the next task of each ask that is not used up
   * @param draining the nodes that are being emptied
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
      Draining draining)
      implements MasterEvent {}

  /** The app's current revision, and the last version that was accepted, or 0. */
  record Revised(Revision revision, int acceptedVersion) implements MasterEvent {}

  /** A service's container was granted, became ready or was told to stop. */
  record Changed(Container container) implements MasterEvent {}

  record Draining(List<String> nodes) implements MasterEvent {}

  /** It replaces any earlier notice. */
  record Preempting(Preemption notice) implements MasterEvent {}

  /** The app's next exit. */
  record Exited(Container container) implements MasterEvent {}

  /** The answer to the call with this number, once it is in the journal. */
  record Answered(long number, @Nullable Problem problem) implements MasterEvent {}
}
