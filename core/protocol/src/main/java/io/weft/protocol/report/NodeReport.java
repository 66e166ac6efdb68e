package io.weft.protocol.report;

import io.weft.api.AppId;
import io.weft.api.Resources;
import io.weft.protocol.Jdk;
import io.weft.protocol.NodeAbilities;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A node. {@code used} is what its containers really take, and {@code reason} says why it is not
 * healthy, and what is stuck on it. While it is drained, {@code dataOf} has the live apps whose
 * data it keeps, and {@code volumes} the volumes whose instances hold the drain up. The last three
 * are its {@link NodeAbilities}.
 */
public record NodeReport(
    String id,
    State state,
    long pid,
    String config,
    String url,
    String rack,
    List<String> labels,
    String isolation,
    Resources capacity,
    Resources allocated,
    Resources used,
    int containers,
    @Nullable Long drainDeadlineMillis,
    String reason,
    List<AppId> dataOf,
    String version,
    int featureLevel,
    List<Jdk> jdks,
    List<String> volumes,
    @Nullable String noSandbox,
    @Nullable String noImages,
    @Nullable String onlyUser) {

  /** Only a healthy node gets new containers. */
  public enum State {
    HEALTHY,
    /**
     * The node has no session with this ResourceManager, but its containers still count as running.
     */
    RECONNECTING,
    /** One of the node's own health checks fails. */
    UNHEALTHY,
    /** Launches keep failing on the node. */
    SET_ASIDE,
    /**
     * The node gets no new work. Until {@code drainDeadlineMillis} it runs what it has, and waits
     * for the apps whose data it keeps.
     */
    DRAINING,
    /** The node runs nothing, and gets nothing until it is resumed. */
    DRAINED,
    LOST
  }
}
