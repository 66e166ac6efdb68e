package io.weft.protocol.bus;

import io.weft.api.ContainerId;
import io.weft.protocol.Tagged;
import io.weft.protocol.TypeName;
import java.util.List;

/**
 * A change to the routes of an app bus, which the ResourceManager sends to every container on that
 * bus. Every update is safe to repeat.
 */
@Tagged
public sealed interface RouteUpdate {
  record Changed(Routes routes) implements RouteUpdate {}

  record Ended(ContainerId container) implements RouteUpdate {}

  /**
   * All routes that the ResourceManager knows. After the ResourceManager restarts, a live container
   * may be missing from {@code routes} until its node has joined. So a container is gone only if it
   * is missing from {@code live}.
   */
  @TypeName("Picture")
  record Snapshot(List<ContainerId> live, List<Routes> routes) implements RouteUpdate {}
}
