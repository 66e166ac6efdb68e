package io.weft.simulator;

import io.weft.protocol.Caller;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * An operator who grows the journal's group, removes members and brings them back, amid other
 * faults.
 */
final class Resizer {
  private static final int FULL_SIZE = 5;
  private static final Caller ADMIN = new Caller("admin", List.of(), Caller.Role.ADMIN);

  /** The members whose removal was asked for. An answer may be lost, so any of them may be gone. */
  private final Set<ResourceManagerHost> asked = new LinkedHashSet<>();

  /** The ids whose removal was acknowledged. A member with a new disk has another, and may join. */
  private final Set<String> acknowledged = new HashSet<>();

  private final World world;
  private final Timeline time;
  private int smallestSize;

  /**
   * The daemon that works on a removal. Like the real service, the operator makes one at a time.
   */
  private @Nullable Incarnation busy;

  Resizer(World world, int smallestSize) {
    this.world = world;
    this.time = world.time();
    this.smallestSize = smallestSize;
  }

  /**
   * Grows the group or removes {@code member}. Returns an action that may bring the member back.
   */
  Runnable resize(ResourceManagerHost member) {
    ResourceManagerHost active = world.active().orElse(null);
    int size = world.resourceManagers().size();
    if (active == null || size == 1) {
      return () -> {};
    }
    if (size < FULL_SIZE && time.chance(0.6)) {
      grow(active);
    } else if (size - asked.size() > smallestSize && (busy == null || busy.hasEnded())) {
      remove(active, member);
    }
    return () -> bringBack(member);
  }

  boolean mayHaveRemoved(ResourceManagerHost member) {
    return asked.contains(member);
  }

  /** Whether every member whose removal was acknowledged knows of it. */
  boolean isSettled() {
    return asked.stream()
        .filter(member -> acknowledged.contains(member.memberId()))
        .allMatch(member -> member.status().removed());
  }

  /**
   * A member that lost its disk just before its removal is a newcomer, whose list may be too short
   * for the group. The operator does what its log asks.
   */
  void relistOutsiders() {
    for (ResourceManagerHost member : asked) {
      if (!member.status().removed() && !member.status().isInSync(member.name)) {
        time.log(member + " gets a full list");
        member.crash();
        member.list(FULL_SIZE);
        member.start();
      }
    }
  }

  private void grow(ResourceManagerHost like) {
    time.log("the group grows");
    while (world.resourceManagers().size() < FULL_SIZE) {
      ResourceManagerHost added =
          like.newPeer("rm" + (world.resourceManagers().size() + 1), FULL_SIZE);
      world.resourceManagers().add(added);
      added.start();
    }
  }

  @SuppressWarnings("FutureReturnValueIgnored") // The removal may be refused.
  private void remove(ResourceManagerHost active, ResourceManagerHost member) {
    asked.add(member);
    busy = active.incarnation();
    active
        .journal()
        .planRemoval(member.name)
        .whenComplete(
            (removal, refused) -> {
              if (refused != null) {
                busy = null;
                return;
              }
              active
                  .call(
                      (engine, now) ->
                          engine.withManagers(
                              managers ->
                                  managers.removeMember(
                                      ADMIN,
                                      member.name,
                                      removal.ids(),
                                      removal.featureLevel(),
                                      now)))
                  .onComplete(either -> busy = null)
                  .onSuccess(
                      recorded -> {
                        if (!removal.ids().isEmpty()) {
                          time.log(member + " is removed");
                          acknowledged.addAll(removal.ids());
                        }
                      });
            });
  }

  private void bringBack(ResourceManagerHost member) {
    // A lone voter gives no vote to a single newcomer, so one returns only to a group of three.
    if (member.status().removed()
        && (busy == null || busy.hasEnded())
        && time.chance(0.5)
        && world.resourceManagers().size() - asked.size() >= 2) {
      smallestSize = Math.max(smallestSize, 3);
      time.log(member + " comes back with an empty folder");
      asked.remove(member);
      member.crash();
      member.disk().wipe();
      member.list(FULL_SIZE);
      member.start();
    }
  }
}
