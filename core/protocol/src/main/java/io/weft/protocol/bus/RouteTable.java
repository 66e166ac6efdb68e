package io.weft.protocol.bus;

import static java.util.Objects.requireNonNull;

import io.weft.api.ContainerId;
import io.weft.protocol.Footprint;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;

/**
 * Records which containers consume which addresses on one app bus. The ResourceManager has the
 * whole table, and each container has the part that it needs.
 */
public final class RouteTable {
  /** An address has an entry in its member, and one in the index. */
  private static final int ENTRY_BYTES = 160;

  private static final class Member {
    final NavigableMap<String, Integer> consumers = new TreeMap<>();

    /** The endpoint and the phase, without any consumers. */
    Routes latest;

    long consumerBytes;

    Member(Routes latest) {
      this.latest = latest;
    }
  }

  private final NavigableMap<ContainerId, Member> members = new TreeMap<>();
  private final SetIndex<String, ContainerId> byAddress = new SetIndex<>();

  /**
   * Applies a container's routes, or a change to them. A change is ignored until the container's
   * whole routes have been applied. Addresses over the limits are ignored too.
   */
  public void apply(Routes routes) {
    Routes latest = with(routes, Map.of());
    if (routes.whole()) {
      remove(routes.container());
      members.put(routes.container(), new Member(latest));
    }
    Member member = members.get(routes.container());
    if (member != null) {
      member.latest = latest;
      routes.consumers().forEach((address, count) -> set(member, address, count));
    }
  }

  /** Estimates the bytes of heap that one container's routes take. */
  public long bytesOf(ContainerId container) {
    Member member = members.get(container);
    return member == null ? 0 : Footprint.of(member.latest) + member.consumerBytes;
  }

  public void remove(ContainerId container) {
    Member member = members.remove(container);
    if (member != null) {
      member.consumers.keySet().forEach(address -> byAddress.remove(address, container));
    }
  }

  public void retain(Collection<ContainerId> live) {
    Set<ContainerId> kept = Set.copyOf(live);
    members.keySet().stream().filter(id -> !kept.contains(id)).toList().forEach(this::remove);
  }

  public int size() {
    return members.size();
  }

  /** Returns a container's endpoint and phase, without its consumers. */
  public Optional<Routes> member(ContainerId container) {
    return Optional.ofNullable(members.get(container)).map(member -> member.latest);
  }

  /** Returns each container's endpoint and phase, without its consumers. */
  public List<Routes> members() {
    return members.values().stream().map(member -> member.latest).toList();
  }

  /** Returns each container's whole routes. */
  public List<Routes> all() {
    return members.values().stream().map(member -> with(member.latest, member.consumers)).toList();
  }

  public Set<String> addressesOf(ContainerId container) {
    Member member = members.get(container);
    return member == null ? Set.of() : Collections.unmodifiableSet(member.consumers.keySet());
  }

  public Set<ContainerId> consumersOf(String address) {
    return byAddress.get(address);
  }

  /** Returns the routes of the containers that consume an address, reduced to that address. */
  public List<Routes> at(String address) {
    return consumersOf(address).stream()
        .map(id -> requireNonNull(members.get(id)))
        .map(
            each -> with(each.latest, Map.of(address, requireNonNull(each.consumers.get(address)))))
        .toList();
  }

  /** Returns a container's whole routes, reduced to these addresses and its taps. */
  public Optional<Routes> reducedTo(ContainerId container, Set<String> addresses) {
    Member member = members.get(container);
    if (member == null) {
      return Optional.empty();
    }
    Map<String, Integer> kept = new TreeMap<>();
    member.consumers.tailMap(Routes.TAP).entrySet().stream()
        .takeWhile(tap -> tap.getKey().startsWith(Routes.TAP))
        .forEach(tap -> kept.put(tap.getKey(), tap.getValue()));
    for (String address : addresses) {
      Optional.ofNullable(member.consumers.get(address))
          .ifPresent(count -> kept.put(address, count));
    }
    return Optional.of(with(member.latest, kept));
  }

  private void set(Member member, String address, int count) {
    long bytes = ENTRY_BYTES + Footprint.of(address);
    if (member.consumers.remove(address) != null) {
      byAddress.remove(address, member.latest.container());
      member.consumerBytes -= bytes;
    }
    if (count > 0
        && member.consumers.size() < Routes.MAX_ADDRESSES
        && address.length() <= Routes.MAX_ADDRESS_LENGTH) {
      member.consumers.put(address, count);
      byAddress.add(address, member.latest.container());
      member.consumerBytes += bytes;
    }
  }

  private static Routes with(Routes routes, Map<String, Integer> consumers) {
    return new Routes(routes.container(), routes.endpoint(), routes.phase(), true, consumers);
  }
}
