package io.weft.journal.membership;

import static java.util.Objects.requireNonNull;

import io.weft.journal.messages.MemberInfo;
import io.weft.journal.messages.PeerMessage.Hello;
import io.weft.journal.messages.Voter;
import io.weft.journal.raft.RaftClock;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** The last hello of each member, this one's own included. */
public final class PeerTable {
  /** Far more than a group has, so that names which were used once crowd nobody out. */
  private static final int MAX_NAMES = 100;

  private record Heard(Hello hello, long atMillis) {}

  private final Map<String, Heard> heard = new TreeMap<>();
  private final Map<String, MemberInfo> infos = new TreeMap<>();
  private final RaftClock clock;

  public PeerTable(RaftClock clock) {
    this.clock = clock;
  }

  public void note(Hello hello) {
    if (infos.size() >= MAX_NAMES) {
      heard.keySet().removeIf(name -> !hears(name));
      infos.keySet().retainAll(heard.keySet());
    }
    heard.put(hello.card().name(), new Heard(hello, clock.awakeMillis()));
    infos.put(hello.card().name(), hello.card());
    hello.known().forEach(info -> infos.putIfAbsent(info.name(), info));
  }

  public void markGone(String name) {
    heard.remove(name);
  }

  boolean hears(String name) {
    return from(name).isPresent();
  }

  public boolean hearsSeat(String id) {
    return from(Voter.nameIn(id)).filter(hello -> id.equals(hello.id())).isPresent();
  }

  /** A member's hello, unless it is stale. */
  public Optional<Hello> from(String name) {
    return Optional.ofNullable(heard.get(name)).filter(this::isFresh).map(Heard::hello);
  }

  public List<Hello> fresh() {
    return heard.values().stream().filter(this::isFresh).map(Heard::hello).toList();
  }

  public @Nullable MemberInfo card(String name) {
    return infos.get(name);
  }

  /** The hello of the latest leader from this term on. With no founders, that of any group. */
  public Optional<Hello> leader(List<String> founders, int term) {
    return fresh().stream()
        .filter(hello -> hello.reign() != null && hello.reign().term() >= term)
        .filter(hello -> founders.isEmpty() || hello.founders().equals(founders))
        .max(Comparator.comparingInt(hello -> requireNonNull(hello.reign()).term()));
  }

  /**
   * The founders of the group that a member without one should begin or join. A group is begun only
   * when every one of its members has said that it has none, or those that lost their disks could
   * begin a second.
   */
  public Optional<List<String>> foundersFor(String id, int size) {
    List<Hello> all = fresh();
    if (all.size() == size
        && all.stream().allMatch(hello -> hello.id() != null && hello.founders().isEmpty())) {
      return Optional.of(all.stream().map(hello -> requireNonNull(hello.id())).toList());
    }
    return all.stream()
        .filter(hello -> hello.founders().contains(id))
        .findFirst()
        .or(() -> leader(List.of(), 0))
        .map(Hello::founders);
  }

  private boolean isFresh(Heard last) {
    return clock.awakeMillis() - last.atMillis() < clock.timeoutMillis();
  }
}
