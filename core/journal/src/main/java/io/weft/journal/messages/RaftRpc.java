package io.weft.journal.messages;

import io.weft.journal.storage.JournalRecord;
import io.weft.protocol.Tagged;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One of Raft's messages. A reply repeats the {@link Round} of its request. */
@Tagged
public sealed interface RaftRpc {
  /** A place in the log. */
  record Position(long index, int term) {}

  /** Which confirmation of the lead a request belongs to, and which of the leader's tries it is. */
  record Round(long query, long flow) {}

  record AppendEntries(
      Position after, List<JournalRecord.Appended> entries, long commitIndex, Round round)
      implements RaftRpc {}

  record AppendSucceeded(long lastIndex, Round round) implements RaftRpc {}

  /** The log has nothing that fits before {@code nextIndex}, and ends at {@code lastIndex}. */
  record AppendFailed(long nextIndex, long lastIndex, Round round) implements RaftRpc {}

  /** Without a part, it only offers the snapshot. */
  record InstallSnapshot(
      Position at,
      int parts,
      JournalRecord.Members members,
      JournalRecord.@Nullable SnapshotPart part,
      boolean fromLeader,
      Round round)
      implements RaftRpc {}

  record SnapshotPartRequest(long index, int part, Round round) implements RaftRpc {}

  record PreVoteRequest(Position last) implements RaftRpc {}

  record PreVoteResponse(boolean granted) implements RaftRpc {}

  /** Only one that the leader asked for is granted while that still speaks. */
  record VoteRequest(Position last, boolean askedFor) implements RaftRpc {}

  record VoteResponse(boolean granted) implements RaftRpc {}

  /** The leader asks its successor to stand. */
  record TimeoutNow(Position last) implements RaftRpc {}
}
