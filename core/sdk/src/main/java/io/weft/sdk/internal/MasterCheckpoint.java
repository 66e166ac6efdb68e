package io.weft.sdk.internal;

import io.weft.api.Container;
import io.weft.api.Outcome;
import io.weft.protocol.Blob;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A master's checkpoint as the journal stores it.
 *
 * @param state the master's own state
 * @param runs the SDK's state of the master's runs, by their keys
 */
public record MasterCheckpoint(@Nullable Blob state, Map<String, MasterCheckpoint.Run> runs) {
  public static final MasterCheckpoint NOTHING = new MasterCheckpoint(null, Map.of());

  /**
   * The state of one run.
   *
   * @param failures by index, how often each unfinished task has failed through its own fault
   * @param unanswered the failed containers that the SDK has yet to handle, because this attempt
   *     had not started the run again when they ended
   */
  public record Run(
      int succeeded,
      Map<Integer, Integer> failures,
      List<Container> unanswered,
      @Nullable Outcome failure) {}

  public static MasterCheckpoint of(@Nullable Blob checkpoint) {
    return checkpoint == null
        ? NOTHING
        : LinkCodec.decode(checkpoint.bytes(), MasterCheckpoint.class);
  }

  public Blob toBlob() {
    return new Blob(LinkCodec.encode(this, MasterCheckpoint.class).getBytes());
  }
}
