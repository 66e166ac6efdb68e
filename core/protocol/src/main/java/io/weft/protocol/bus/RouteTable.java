package io.weft.protocol.bus;

import io.weft.api.ContainerId;
import io.weft.protocol.Footprint;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;

/**
 * Records which containers consume which addresses on one app bus. The ResourceManager and each
 * container keep a copy.
 */
public final class RouteTable {
  private static final int ENTRY_BYTES = 40;

  private static final class Member {
    final Map<String, Integer> consumers = new TreeMap<>();
    Routes latest;
    long consumerBytes;

    Member(Routes latest) {
      this.latest = latest;
    }

    void set(String address, int count) {
      long bytes = ENTRY_BYTES + Footprint.of(address);
      if (consumers.remove(address) != null) {
        consumerBytes -= bytes;
      }
      if (count > 0 && consumers.size() < Routes.MAX_ADDRESSES) {
        consumers.put(address, count);
        consumerBytes += bytes;
      }
    }
  }

  private final NavigableMap<ContainerId, Member> members = new TreeMap<>();

  /**
   * Applies a container's routes, or a change to them. A change is ignored until the container's
   * whole routes have been applied. Addresses over the limit are ignored too.
   */
  public void apply(Routes routes) {
    if (routes.whole()) {
      members.put(routes.container(), new Member(routes));
    }
    Member member = members.get(routes.container());
    if (member == null) {
      return;
    }
    member.latest =
        new Routes(routes.container(), routes.endpoint(), routes.phase(), true, Map.of());
    routes.consumers().forEach(member::set);
  }

  /** Estimates the bytes of heap that one container's routes take. */
  public long bytesOf(ContainerId container) {
    Member member = members.get(container);
    return member == null ? 0 : Footprint.of(member.latest) + member.consumerBytes;
  }

  public void remove(ContainerId container) {
    members.remove(container);
  }

  public void retain(Collection<ContainerId> live) {
    members.keySet().retainAll(Set.copyOf(live));
  }

  public boolean isEmpty() {
    return members.isEmpty();
  }

  /** Returns each container's endpoint and phase, without its consumers. */
  public List<Routes> members() {
    return members.values().stream().map(member -> with(member, Map.of())).toList();
  }

  /** Returns each container's whole routes. */
  public List<Routes> all() {
    return members.values().stream().map(member -> with(member, member.consumers)).toList();
  }

  /** Returns the routes of the containers that consume an address, reduced to that address. */
  public List<Routes> at(String address) {
    List<Routes> found = new ArrayList<>();
    for (Member member : members.values()) {
      Integer count = member.consumers.get(address);
      if (count != null) {
        found.add(with(member, Map.of(address, count)));
      }
    }
    return found;
  }

  private static Routes with(Member member, Map<String, Integer> consumers) {
    Routes latest = member.latest;
    return new Routes(latest.container(), latest.endpoint(), latest.phase(), true, consumers);
  }
}
