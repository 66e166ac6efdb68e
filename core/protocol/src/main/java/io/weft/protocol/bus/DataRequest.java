package io.weft.protocol.bus;

import static java.util.Objects.requireNonNull;

/**
 * A numbered {@link DataCall}, which its container repeats until it is answered.
 *
 * @param number rises with each call of the container
 * @param answeredBelow no call with a lower number will be repeated, other than those on locks
 * @param call what to do
 */
public record DataRequest(long number, long answeredBelow, DataCall call) {
  /** How many calls on maps and counters a container may have unanswered. */
  public static final int WINDOW = 32;

  public DataRequest {
    requireNonNull(call);
  }
}
