package io.weft.protocol.bus;

import io.weft.api.ContainerId;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/**
 * What one container knows of the other containers on its bus. An address is <i>resolved</i> once
 * the view has all of its consumers, and stays so for the container's life.
 */
public final class RouteView {
  private final RouteTable others = new RouteTable();
  private final Set<String> watched = new TreeSet<>();
  private final Set<String> resolved = new HashSet<>();
  private final ContainerId self;
  private boolean resolvedAll;

  public RouteView(ContainerId self) {
    this.self = self;
  }

  /** The routes of the other containers, which the caller must not change. */
  public RouteTable others() {
    return others;
  }

  /** Taps are sent to every container, and no other container can consume an overlong address. */
  public boolean isResolved(String address) {
    return resolvedAll
        || resolved.contains(address)
        || address.startsWith(Routes.TAP)
        || address.length() > Routes.MAX_ADDRESS_LENGTH;
  }

  /**
   * Notes that the container sends to an address. Returns whether the container must announce that.
   * The first address over the limit brings all routes, so later ones need no announcement.
   */
  public boolean watch(String address) {
    return !isResolved(address) && watched.size() <= Interest.MAX_ADDRESSES && watched.add(address);
  }

  /** The interest for a whole announcement, or null if the container gets all routes. */
  public @Nullable Interest interest() {
    return resolvedAll
        ? null
        : new Interest(
            List.copyOf(watched), others.members().stream().map(Routes::container).toList());
  }

  public void apply(RouteUpdate update) {
    if (update instanceof RouteUpdate.Changed changed) {
      apply(changed.routes());
    } else if (update instanceof RouteUpdate.Ended ended) {
      others.remove(ended.container());
    } else if (update instanceof RouteUpdate.Snapshot snapshot) {
      snapshot.routes().forEach(this::apply);
      others.retain(snapshot.live());
    } else if (update instanceof RouteUpdate.Resolved some) {
      resolved.addAll(some.addresses());
    } else if (update instanceof RouteUpdate.ResolvedAll) {
      resolvedAll = true;
    }
  }

  private void apply(Routes routes) {
    if (!routes.container().equals(self)) {
      others.apply(routes);
    }
  }
}
