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

  /**
   * Matches a reply to its request. {@code query} numbers the leader's confirmations of its
   * leadership, and {@code flow} numbers its requests to one follower.
   */
  record Round(long query, long flow) {}

  record AppendEntries(
      Position after, List<JournalRecord.Appended> entries, long commitIndex, Round round)
      implements RaftRpc {}

  record AppendSucceeded(long lastIndex, Round round) implements RaftRpc {}

  /**
   * The follower's log does not match the leader's just before {@code nextIndex}, and ends at
   * {@code lastIndex}.
   */
  record AppendFailed(long nextIndex, long lastIndex, Round round) implements RaftRpc {}

  /** Carries one part of a snapshot. Without a part, it only offers the snapshot. */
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

  /**
   * While a voter still hears from its leader, it grants only a request that is part of a
   * leadership transfer.
   */
  record VoteRequest(Position last, boolean leadershipTransfer) implements RaftRpc {}

  record VoteResponse(boolean granted) implements RaftRpc {}

  /** The leader tells its chosen successor to start an election. */
  record TimeoutNow(Position last) implements RaftRpc {}
}
