package io.weft.protocol;

import io.weft.api.AppId;
import io.weft.api.AppSpec;
import io.weft.api.Container;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What the ResourceManager tells a master. */
@Tagged
public sealed interface MasterEvent {
  /**
   * The whole picture, so that a master which missed events needs nothing else.
   *
   * @param app the master's app
   * @param spec what was submitted
   * @param attempt which of the app's masters this is, from 1
   * @param checkpoint the last one saved
   * @param exitsCovered how many exits the checkpoint accounts for
   * @param exits those that followed, in order
   * @param live the app's other containers that have not ended
   */
  record Registered(
      AppId app,
      AppSpec spec,
      int attempt,
      @Nullable Blob checkpoint,
      long exitsCovered,
      List<Container> exits,
      List<Container> live)
      implements MasterEvent {}

  /** The app's next exit. */
  record Exited(Container container) implements MasterEvent {}

  /** The answer to the call with this number, once it is in the journal. */
  record Answered(long number, @Nullable Problem problem) implements MasterEvent {}
}
