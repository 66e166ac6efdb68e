package io.weft.journal.messages;

import io.weft.protocol.Tagged;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A message between the members of a journal's group. Any message may be lost, late or repeated.
 */
@Tagged
public sealed interface PeerMessage {
  /** The wire version, which is the first byte of every message. */
  byte VERSION = 2;

  /**
   * A member's description of itself, which it sends to all its peers several times a second.
   *
   * @param id the sender's {@link Voter#id}, or null while its journal is damaged
   * @param initialVoters the ids that the sender's group began with, which identify the group;
   *     empty while the sender has no group
   * @param voting whether the sender believes that it has a vote
   * @param leaderView null unless the sender is the leader
   * @param unreachable the last that the sender knows of the members it cannot reach, for peers
   *     that have never met them
   * @param listed how many members the sender's settings list
   * @param removed the ids of the members that an administrator has removed, and that have left the
   *     group
   */
  record Hello(
      @Nullable String id,
      MemberInfo info,
      List<String> initialVoters,
      boolean voting,
      @Nullable LeaderView leaderView,
      List<MemberInfo> unreachable,
      int listed,
      List<String> removed)
      implements PeerMessage {}

  /** The group as its leader sees it. {@code active} is true while the leader's engine runs. */
  record LeaderView(int term, boolean active, List<Voter> voters) {}

  /**
   * The envelope of a Raft message. {@code group} is the hash code of the group's initial voters.
   */
  record Raft(int group, String from, String to, int term, RaftRpc rpc) implements PeerMessage {}
}
