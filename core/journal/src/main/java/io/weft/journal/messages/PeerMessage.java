package io.weft.journal.messages;

import io.weft.protocol.Tagged;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What the members of a journal's group tell each other. Any may be lost, late or repeated. */
@Tagged
public sealed interface PeerMessage {
  /** The wire version, which is the first byte of every message. */
  byte VERSION = 2;

  /**
   * Sent to all, several times a second.
   *
   * @param id the sender's seat, or none while its journal is damaged
   * @param card the sender's
   * @param founders they name the sender's group; none while it has no group
   * @param voting whether the sender believes that it has a vote
   * @param reign from the leader alone
   * @param known the last cards of the others, for those who have never met them
   */
  record Hello(
      @Nullable String id,
      MemberInfo card,
      List<String> founders,
      boolean voting,
      @Nullable LeaderView reign,
      List<MemberInfo> known)
      implements PeerMessage {}

  /** The leader's view. It is {@code active} while its engine runs. */
  record LeaderView(int term, boolean active, List<Voter> seats) {}

  /** {@code group} is the hash code of its founders. */
  record Raft(int group, String from, String to, int term, RaftRpc call) implements PeerMessage {}
}
