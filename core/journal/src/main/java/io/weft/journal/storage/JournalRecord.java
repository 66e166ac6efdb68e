package io.weft.journal.storage;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.annotation.JsonInclude;
import io.weft.engine.state.Entry;
import io.weft.engine.state.Image;
import io.weft.protocol.Blob;
import io.weft.protocol.Tagged;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A change to what Raft must remember. A frame of the journal's file is a JSON array of these. */
@Tagged
public sealed interface JournalRecord {
  record Identity(String id, boolean voting) implements JournalRecord {}

  /**
   * The members of the group. As a record of its own, outside a snapshot, it names the initial
   * voters.
   */
  record Members(long logIndex, List<String> members, List<String> voting)
      implements JournalRecord {}

  record Vote(int term, @Nullable String votedFor) implements JournalRecord {}

  /**
   * An entry of Raft's log. It holds either the engine's entries, plain or packed as in a {@link
   * Batch}, or a membership change in {@code reseating}.
   */
  record Appended(
      long index,
      int term,
      List<Entry> entries,
      @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable Blob packed,
      @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable MembershipChange reseating)
      implements JournalRecord {
    public Appended {
      requireNonNull(entries);
    }

    public Batch batch() {
      return new Batch(entries, packed);
    }
  }

  record Truncated(long fromIndex) implements JournalRecord {}

  record SnapshotPart(
      long index, int term, int part, int parts, Members members, List<Image> images)
      implements JournalRecord {
    public SnapshotPart {
      requireNonNull(images);
    }
  }

  /** A change to one member, and the group's members after that change. */
  record MembershipChange(
      String member, ChangeKind move, List<String> members, List<String> voting) {}

  /** A member is admitted as a learner, and promoted to a voter once it has caught up. */
  enum ChangeKind {
    ADMIT,
    PROMOTE,
    REMOVE
  }
}
