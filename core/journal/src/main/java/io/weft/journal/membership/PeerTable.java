package io.weft.journal.membership;

import static java.util.Objects.requireNonNull;

import io.weft.journal.messages.MemberInfo;
import io.weft.journal.messages.PeerMessage.Hello;
import io.weft.journal.messages.Voter;
import io.weft.journal.raft.RaftClock;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Keeps the last hello of each member, including this member, and so knows which are reachable. */
public final class PeerTable {
  /**
   * This is far more than a group has, so that names which were used only once displace no real
   * member.
   */
  private static final int MAX_NAMES = 100;

  private record Received(Hello hello, long atMillis) {}

  private final Map<String, Received> received = new TreeMap<>();
  private final Map<String, MemberInfo> infos = new TreeMap<>();
  private final Set<String> removed = new HashSet<>();
  private final RaftClock clock;

  public PeerTable(RaftClock clock) {
    this.clock = clock;
  }

  /** Ignores the hello of a member that is known to have been removed. */
  public void record(Hello hello) {
    if (removed.size() >= MAX_NAMES) {
      removed.clear();
    }
    if (removed.addAll(hello.removed())) {
      received.values().removeIf(last -> isRemoved(last.hello().id()));
    }
    if (isRemoved(hello.id())) {
      return;
    }
    if (infos.size() >= MAX_NAMES) {
      received.keySet().removeIf(name -> !isReachable(name));
      infos.keySet().retainAll(received.keySet());
    }
    received.put(hello.info().name(), new Received(hello, clock.awakeMillis()));
    infos.put(hello.info().name(), hello.info());
    hello.unreachable().forEach(info -> infos.putIfAbsent(info.name(), info));
  }

  /** Whether any member has said that this id was removed from its group. */
  public boolean isRemoved(@Nullable String id) {
    return id != null && removed.contains(id);
  }

  public void markGone(String name) {
    received.remove(name);
  }

  boolean isReachable(String name) {
    return helloFrom(name).isPresent();
  }

  public boolean isVoterReachable(String id) {
    return helloFrom(Voter.nameIn(id)).filter(hello -> id.equals(hello.id())).isPresent();
  }

  /** Returns a member's last hello, unless that is older than the timeout. */
  public Optional<Hello> helloFrom(String name) {
    return Optional.ofNullable(received.get(name)).filter(this::isFresh).map(Received::hello);
  }

  public List<Hello> fresh() {
    return received.values().stream().filter(this::isFresh).map(Received::hello).toList();
  }

  public @Nullable MemberInfo info(String name) {
    return infos.get(name);
  }

  /**
   * Returns the hello of the latest leader whose term is at least {@code term}. If {@code
   * initialVoters} is empty, the leader may be of any group.
   */
  public Optional<Hello> leader(List<String> initialVoters, int term) {
    return fresh().stream()
        .filter(hello -> hello.leaderView() != null && hello.leaderView().term() >= term)
        .filter(hello -> initialVoters.isEmpty() || hello.initialVoters().equals(initialVoters))
        .max(Comparator.comparingInt(hello -> requireNonNull(hello.leaderView()).term()));
  }

  /**
   * Returns the initial voters of the group that a member without a group should bootstrap or join.
   * A group is bootstrapped only when all of its members have said that they have none. Otherwise,
   * members that have lost their disks could bootstrap a second group. All must also list the same
   * number, or such a member could count the newcomers of a growing group as its peers.
   */
  public Optional<List<String>> initialVotersFor(String id, int size) {
    List<Hello> all = fresh();
    if (all.size() == size
        && all.stream()
            .allMatch(
                hello ->
                    hello.id() != null
                        && hello.initialVoters().isEmpty()
                        && hello.listed() == size)) {
      return Optional.of(all.stream().map(hello -> requireNonNull(hello.id())).toList());
    }
    return all.stream()
        .filter(hello -> hello.initialVoters().contains(id))
        .findFirst()
        .or(() -> leader(List.of(), 0))
        .map(Hello::initialVoters);
  }

  private boolean isFresh(Received last) {
    return clock.awakeMillis() - last.atMillis() < clock.timeoutMillis();
  }
}
