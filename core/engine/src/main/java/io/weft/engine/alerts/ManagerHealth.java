package io.weft.engine.alerts;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The ResourceManagers and witnesses, as the active one sees them.
 *
 * @param active the active one's name
 * @param alone whether the cluster is meant to have just this one
 * @param obstacle why no other could take over, or null if one could
 */
public record ManagerHealth(
    String active, boolean alone, @Nullable String obstacle, List<Member> members) {
  /** {@code lowDisk} says how its disk is nearly full, and is null if it is not. */
  public record Member(String name, boolean reachable, @Nullable String lowDisk) {}
}
