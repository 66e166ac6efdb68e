package io.weft.protocol;

import io.weft.api.AppProgress;
import io.weft.api.Ask;
import io.weft.api.ContainerId;
import io.weft.api.Launch;
import io.weft.api.Outcome;

/** What a master asks of the ResourceManager. Each is safe to repeat. */
@Tagged
public sealed interface MasterCall {
  /**
   * Opens every connection, and is answered with {@link MasterEvent.Registered}. {@code again} is
   * true once the master has had such an answer.
   */
  record Register(boolean again) implements MasterCall {}

  record AddAsk(Ask ask) implements MasterCall {}

  /** The ask comes without its launch, which is that of the spec's group with its task's name. */
  record AddGroupAsk(Ask ask) implements MasterCall {}

  /** Starts the work in a container whose ask named none. */
  record Bind(ContainerId container, Launch launch) implements MasterCall {}

  /** It is not journaled, so a master repeats it on each connection. */
  record Report(AppProgress progress) implements MasterCall {}

  /** Is answered with the app's {@link SchedulingStatus}. */
  record Inquire() implements MasterCall {}

  /** Withdraws what is left of an ask. */
  record CancelAsk(String key) implements MasterCall {}

  record StopContainer(ContainerId container) implements MasterCall {}

  /**
   * Stops an instance as planned, unless its service would be left short for longer than needed.
   */
  record Retire(ContainerId container) implements MasterCall {}

  /** Stops a container as preempted, if the cluster still needs room back from the app. */
  record GiveBack(ContainerId container) implements MasterCall {}

  /** Says that the app now is as this revision wants it. */
  record AcceptRevision(int revision) implements MasterCall {}

  /** Gives up a version, for the last one that was accepted. Without one, the app fails. */
  record RejectVersion(int version, String reason) implements MasterCall {}

  /** Saves state that accounts for the app's first {@code exitsCovered} exits. */
  record SaveCheckpoint(Blob data, long exitsCovered) implements MasterCall {}

  record Finish(Outcome outcome) implements MasterCall {}
}
