package io.weft.engine.state;

import io.weft.api.ClusterNode;
import io.weft.api.Container;
import io.weft.api.ContainerId;
import io.weft.api.Resources;
import io.weft.protocol.FeatureLevel;
import io.weft.protocol.NodeProfile;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A node that has joined at some time, and the containers that hold its resources. */
public final class Node {
  /** Sorted by id. A new container goes at the end, except during a restore. */
  private final List<ContainerId> containers = new ArrayList<>();

  private final ResourceSum allocated = new ResourceSum();
  private final String id;
  private long newest;
  private NodeProfile profile;
  private @Nullable Long lostAtMillis;
  private @Nullable Long drainDeadlineMillis;

  Node(NodeProfile profile) {
    this.id = profile.id();
    this.profile = profile;
  }

  public String id() {
    return id;
  }

  public NodeProfile profile() {
    return profile;
  }

  public Resources allocated() {
    return allocated.value();
  }

  public Resources free() {
    return profile.capacity().minus(allocated());
  }

  /** Oldest first. */
  public List<ContainerId> containers() {
    return Collections.unmodifiableList(containers);
  }

  public @Nullable Long lostAtMillis() {
    return lostAtMillis;
  }

  public boolean isLost() {
    return lostAtMillis != null;
  }

  public @Nullable Long drainDeadlineMillis() {
    return drainDeadlineMillis;
  }

  /** True from the order to drain the node until it is resumed, even if the node restarts. */
  public boolean isDraining() {
    return drainDeadlineMillis != null;
  }

  public ClusterNode info() {
    ClusterNode.State state = isDraining() ? ClusterNode.State.DRAINING : ClusterNode.State.UP;
    return new ClusterNode(
        id(),
        profile.rack(),
        profile.labels(),
        profile.capacity(),
        isLost() ? ClusterNode.State.LOST : state,
        profile.services());
  }

  void drainBy(@Nullable Long deadlineMillis) {
    drainDeadlineMillis = deadlineMillis;
  }

  void update(NodeProfile newProfile, @Nullable Long newLostAtMillis) {
    profile = newProfile;
    lostAtMillis = newLostAtMillis;
  }

  void hold(Container container) {
    ContainerId held = container.id();
    containers.add(
        held.number() > newest
            ? containers.size()
            : -Collections.binarySearch(containers, held) - 1,
        held);
    newest = Math.max(newest, held.number());
    allocated.add(container.resources(), 1);
  }

  void release(Container container) {
    containers.remove(Collections.binarySearch(containers, container.id()));
    allocated.add(container.resources(), -1);
  }

  /** Whether the NodeManager understands all that an app's spec asks for. */
  public boolean understands(App app) {
    return profile.version().featureLevel() >= app.featureLevel();
  }

  public boolean takesExtensions() {
    return profile.version().featureLevel() >= FeatureLevel.EXTENSIONS;
  }
}
