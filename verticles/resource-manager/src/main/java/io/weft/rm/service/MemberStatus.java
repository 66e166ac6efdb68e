package io.weft.rm.service;

import static java.util.Objects.requireNonNull;

import io.weft.api.Refusal;
import io.weft.journal.membership.QuorumStatus;
import io.weft.journal.messages.MemberInfo;
import io.weft.rm.blobs.DiskWatch;
import io.weft.rm.state.ReplicatedState;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;

/** Whether this ResourceManager can answer, and where the others are. No method waits. */
public final class MemberStatus {
  /** Where a ResourceManager or a witness listens. {@code gatewayPorts} are by name. */
  public record Address(String id, String url, Map<String, Integer> gatewayPorts) {
    private static Address of(MemberInfo member) {
      return new Address(member.name(), member.url(), member.ports());
    }
  }

  private enum Phase {
    STARTING,
    SERVING,
    STOPPING
  }

  private final String id;
  private final ReplicatedState state;
  private final DiskWatch disk;
  private volatile Phase phase = Phase.STARTING;

  MemberStatus(String id, ReplicatedState state, DiskWatch disk) {
    this.id = id;
    this.state = state;
    this.disk = disk;
  }

  /** The daemon calls this once every part has started. */
  public void beginServing() {
    phase = Phase.SERVING;
  }

  /** The daemon calls this before any part stops. */
  public void endServing() {
    phase = Phase.STOPPING;
  }

  /** The answer to every request while the daemon starts or stops. */
  public Optional<Refusal> notServing() {
    return switch (phase) {
      case STARTING ->
          disk.stall().or(() -> Optional.of(Refusal.unavailable(id + " is starting; try again")));
      case SERVING -> Optional.empty();
      case STOPPING -> Optional.of(Refusal.unavailable(id + " is stopping; try again"));
    };
  }

  /**
   * The answer to every request that needs the journal, while the journal waits for disk space, or
   * once this member has been removed.
   */
  public Optional<Refusal> stalled() {
    QuorumStatus quorum = state.quorum();
    return quorum.removed() ? Optional.of(removal(quorum)) : disk.stall();
  }

  static Refusal removal(QuorumStatus quorum) {
    return Refusal.unavailable(requireNonNull(quorum.obstacle()));
  }

  /** Refuses unless requests can succeed here. A standby is ready too, since it passes them on. */
  public void requireReady() {
    disk.requireNoStall();
    QuorumStatus quorum = state.quorum();
    if (quorum.removed()) {
      throw removal(quorum);
    }
    if (quorum.active().isEmpty() || !quorum.hasQuorum()) {
      throw Refusal.unavailable("no ResourceManager is active");
    }
  }

  public boolean isActive() {
    return state.quorum().isActive(id);
  }

  public long epoch() {
    return state.quorum().epoch();
  }

  public boolean canTakeOver() {
    return state.quorum().canTakeOver();
  }

  /** How many ResourceManagers and witnesses the group has, whether or not they are up. */
  public int groupSize() {
    return state.quorum().groupSize();
  }

  /** The free space above {@code minFreeDisk}, once it has been measured. */
  public Optional<Long> diskRoomBytes() {
    return disk.roomBytes();
  }

  /** Without a majority, waiting for an active ResourceManager is of no use. */
  public boolean hasQuorum() {
    return state.quorum().hasQuorum();
  }

  public Optional<Address> active() {
    return state.quorum().active().map(Address::of);
  }

  /** Says why a request cannot be passed on to an active ResourceManager. */
  public Refusal activeIsUnreachable() {
    QuorumStatus quorum = state.quorum();
    return Refusal.unavailable(
        quorum
            .active()
            .map(active -> id + " cannot reach the active ResourceManager at " + active.url())
            .orElseGet(() -> requireNonNull(quorum.obstacle())));
  }

  /** Whether another member has spoken to this one lately. */
  public boolean isReachable(String member) {
    return state.quorum().isReachable(member);
  }

  /** All ResourceManagers and witnesses that have ever been heard of, this one included. */
  public List<Address> members() {
    return state.quorum().members().stream()
        .map(QuorumStatus.Member::info)
        .filter(Objects::nonNull)
        .map(Address::of)
        .toList();
  }
}
