package io.weft.protocol.master;

import io.weft.api.AppProgress;
import io.weft.api.Ask;
import io.weft.api.ContainerId;
import io.weft.api.Launch;
import io.weft.api.Outcome;
import io.weft.protocol.Blob;
import io.weft.protocol.Tagged;

/** A call from a master to the ResourceManager. Every call is safe to repeat. */
@Tagged
public sealed interface MasterCall {
  /**
   * The first call on each connection, which is answered with {@link MasterEvent.Registered}.
   *
   * @param again whether this master has had that answer on an earlier connection
   */
  record Register(boolean again) implements MasterCall {}

  record AddAsk(Ask ask) implements MasterCall {}

  /**
   * Adds an ask whose launch is left out. The ResourceManager takes the launch from the spec's
   * group that has the same name as the ask's task.
   */
  record AddGroupAsk(Ask ask) implements MasterCall {}

  /** Starts a launch in a container that was granted for an ask without one. */
  record Bind(ContainerId container, Launch launch) implements MasterCall {}

  /**
   * Reports the app's progress. Progress is not journaled, so a master repeats this call on each
   * connection.
   */
  record Report(AppProgress progress) implements MasterCall {}

  /** Asks for the app's {@link SchedulingStatus}. */
  record Inquire() implements MasterCall {}

  /** Withdraws what is left of an ask. */
  record CancelAsk(String key) implements MasterCall {}

  record StopContainer(ContainerId container) implements MasterCall {}

  /**
   * Stops an instance as planned, unless its service would then lack an instance for longer than
   * necessary.
   */
  record Retire(ContainerId container) implements MasterCall {}

  /** Stops a container as preempted, if the cluster still needs to take resources from the app. */
  record GiveBack(ContainerId container) implements MasterCall {}

  /** Says that the app's instances match this revision. */
  record AcceptRevision(int revision) implements MasterCall {}

  /**
   * Gives up a version, and reverts to the last accepted version. If there is none, the app fails.
   */
  record RejectVersion(int version, String reason) implements MasterCall {}

  /** Saves state that accounts for the app's first {@code exitsCovered} exits. */
  record SaveCheckpoint(Blob data, long exitsCovered) implements MasterCall {}

  record Finish(Outcome outcome) implements MasterCall {}
}
