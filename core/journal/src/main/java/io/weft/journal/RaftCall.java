package io.weft.journal;

import io.weft.protocol.Tagged;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One of Raft's messages. A reply repeats the {@link Round} of its request. */
@Tagged
sealed interface RaftCall {
  /** A place in the log. */
  record Position(long index, int term) {}

  /** Which confirmation of the lead a request belongs to, and which of the leader's tries it is. */
  record Round(long query, long flow) {}

  record Append(Position after, List<Stored.Appended> entries, long commitIndex, Round round)
      implements RaftCall {}

  record Matched(long lastIndex, Round round) implements RaftCall {}

  /** The log has nothing that fits before {@code nextIndex}, and ends at {@code lastIndex}. */
  record Mismatched(long nextIndex, long lastIndex, Round round) implements RaftCall {}

  /** Without a part, it only offers the snapshot. */
  record Snapshot(
      Position at,
      int parts,
      Stored.Members members,
      Stored.@Nullable SnapshotPart part,
      boolean fromLeader,
      Round round)
      implements RaftCall {}

  record PartWanted(long index, int part, Round round) implements RaftCall {}

  record PreVoteWanted(Position last) implements RaftCall {}

  record PreVoted(boolean granted) implements RaftCall {}

  /** Only one that the leader asked for is granted while that still speaks. */
  record VoteWanted(Position last, boolean askedFor) implements RaftCall {}

  record Voted(boolean granted) implements RaftCall {}

  /** The leader asks its successor to stand. */
  record Stand(Position last) implements RaftCall {}
}
