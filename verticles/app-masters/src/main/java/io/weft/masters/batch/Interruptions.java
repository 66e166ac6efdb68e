package io.weft.masters.batch;

import io.weft.api.Exit;
import io.weft.api.ExitCause;
import io.weft.api.TaskSpec;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;

/**
 * Counts the attempts of a task or a gang that the cluster ended. Such attempts use no retry.
 *
 * @param nodeLosses the attempts that were lost with a node
 * @param others the attempts that a drain, preemption or a faulty node ended
 */
record Interruptions(int nodeLosses, int others) {
  static final Interruptions NONE = new Interruptions(0, 0);

  /** Stops a task that takes its node down from doing so to the whole cluster. */
  private static final int MAX_NODE_LOSSES = 10;

  /** Counts one more attempt that the cluster has ended. */
  Interruptions plus(Exit exit) {
    return exit.cause() == ExitCause.NODE_LOST
        ? new Interruptions(nodeLosses + 1, others)
        : new Interruptions(nodeLosses, others + 1);
  }

  boolean areTooMany() {
    return nodeLosses > MAX_NODE_LOSSES;
  }

  /** The number of the retry, from 1, that would follow if this attempt failed. */
  int retryAfter(int attempt) {
    return attempt - nodeLosses - others;
  }

  boolean allowRetry(TaskSpec spec, int attempt, Exit failure) {
    return spec.rules().retries(failure) && retryAfter(attempt) <= spec.retries();
  }

  void save(DataOutputStream out) throws IOException {
    out.writeByte(nodeLosses);
    out.writeInt(others);
  }

  static Interruptions read(DataInputStream in) throws IOException {
    return new Interruptions(in.readUnsignedByte(), in.readInt());
  }
}
