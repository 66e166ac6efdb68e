package io.weft.engine.bus;

import static java.util.Objects.requireNonNull;

import io.weft.api.Container;
import io.weft.api.ContainerId;
import io.weft.engine.state.AppMemory;
import io.weft.protocol.Footprint;
import io.weft.protocol.bus.Interest;
import io.weft.protocol.bus.Routes;
import io.weft.protocol.bus.SetIndex;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Records who needs which routes on one bus, and counts the memory for that against their apps.
 *
 * <p>A member gets either all routes, or routes <i>on demand</i>. A member of the second kind
 * <i>watches</i> the addresses that it sends to, and has <i>peers</i>: the containers that its own
 * table lists. Some members are <i>known to all</i>, and take no place among anybody's peers.
 */
final class Subscriptions {
  /** A member with more peers is due to get all routes, which takes no memory for each pair. */
  static final int MAX_PEERS = 256;

  private static final int MEMBER_BYTES = 320;

  /** A peer or a watched address has an entry in its member, and one in an index. */
  private static final int ENTRY_BYTES = 160;

  private static final class Member {
    final Set<String> watched = new TreeSet<>();
    final Set<ContainerId> peers = new TreeSet<>();
    final String node;
    final AppMemory memory;
    long chargedBytes;

    Member(String node, AppMemory memory) {
      this.node = node;
      this.memory = memory;
    }

    void charge(long bytes) {
      chargedBytes += bytes;
      memory.addUnjournaled(bytes);
    }
  }

  private final Map<ContainerId, Member> members = new HashMap<>();
  private final Set<ContainerId> onDemand = new TreeSet<>();
  private final Set<ContainerId> withAllRoutes = new TreeSet<>();
  private final Set<ContainerId> knownToAll = new TreeSet<>();
  private final NavigableSet<ContainerId> overLimit = new TreeSet<>();
  private final SetIndex<String, ContainerId> watchers = new SetIndex<>();

  /** The inverse of the members' peers. A peer need not be a member yet. */
  private final SetIndex<ContainerId, ContainerId> knownBy = new SetIndex<>();

  /** Adds a member that gets routes on demand. A member that is added again keeps all it has. */
  void add(Container container, AppMemory memory) {
    if (members.putIfAbsent(container.id(), new Member(container.node(), memory)) == null) {
      onDemand.add(container.id());
      charge(container.id(), MEMBER_BYTES);
    }
  }

  /** Forgets a container, which may have been no more than a peer. */
  void remove(ContainerId id) {
    dropFromPeers(id);
    knownToAll.remove(id);
    if (members.containsKey(id)) {
      endOnDemand(id);
      withAllRoutes.remove(id);
      charge(id, -member(id).chargedBytes);
      members.remove(id);
    }
  }

  /** Counts memory against a member's app, until the member is removed. */
  void charge(ContainerId id, long bytes) {
    member(id).charge(bytes);
  }

  void watch(ContainerId id, String address) {
    Member member = member(id);
    if (address.length() <= Routes.MAX_ADDRESS_LENGTH && member.watched.add(address)) {
      watchers.add(address, id);
      member.charge(ENTRY_BYTES + Footprint.of(address));
      if (member.watched.size() > Interest.MAX_ADDRESSES) {
        overLimit.add(id);
      }
    }
  }

  /** Returns whether the member did not know the peer before. */
  boolean addPeer(ContainerId id, ContainerId peer) {
    Member member = member(id);
    if (id.equals(peer) || hasAllRoutes(id) || isKnownToAll(peer) || !member.peers.add(peer)) {
      return false;
    }
    knownBy.add(peer, id);
    member.charge(ENTRY_BYTES);
    if (member.peers.size() > MAX_PEERS) {
      overLimit.add(id);
    }
    return true;
  }

  void giveAllRoutes(ContainerId id) {
    endOnDemand(id);
    withAllRoutes.add(id);
  }

  /** Returns whether the member was not known to all before. */
  boolean makeKnownToAll(ContainerId id) {
    dropFromPeers(id);
    return knownToAll.add(id);
  }

  /** Returns a member that has too many peers or addresses, or null if there is none. */
  @Nullable ContainerId nextOverLimit() {
    return overLimit.pollFirst();
  }

  boolean hasAllRoutes(ContainerId id) {
    return withAllRoutes.contains(id);
  }

  boolean isKnownToAll(ContainerId id) {
    return knownToAll.contains(id);
  }

  String nodeOf(ContainerId id) {
    return member(id).node;
  }

  Set<ContainerId> withAllRoutes() {
    return Collections.unmodifiableSet(withAllRoutes);
  }

  Set<String> watchedBy(ContainerId id) {
    return Collections.unmodifiableSet(member(id).watched);
  }

  Set<ContainerId> watchersOf(String address) {
    return watchers.get(address);
  }

  /** The members with routes on demand that know a container. */
  Set<ContainerId> whoKnows(ContainerId id) {
    return isKnownToAll(id) ? Collections.unmodifiableSet(onDemand) : knownBy.get(id);
  }

  /** The containers that a member with routes on demand knows. */
  List<ContainerId> knownTo(ContainerId id) {
    return Stream.concat(knownToAll.stream(), member(id).peers.stream()).toList();
  }

  private void endOnDemand(ContainerId id) {
    Member member = member(id);
    for (String address : member.watched) {
      watchers.remove(address, id);
      member.charge(-ENTRY_BYTES - Footprint.of(address));
    }
    member.peers.forEach(peer -> knownBy.remove(peer, id));
    member.charge(-(long) ENTRY_BYTES * member.peers.size());
    member.watched.clear();
    member.peers.clear();
    onDemand.remove(id);
    overLimit.remove(id);
  }

  private void dropFromPeers(ContainerId peer) {
    for (ContainerId id : List.copyOf(knownBy.get(peer))) {
      knownBy.remove(peer, id);
      member(id).peers.remove(peer);
      charge(id, -ENTRY_BYTES);
    }
  }

  private Member member(ContainerId id) {
    return requireNonNull(members.get(id));
  }
}
