package io.weft.protocol.bus;

import io.weft.api.ContainerId;
import io.weft.protocol.Tagged;
import io.weft.protocol.TypeName;
import java.util.List;

/**
 * A change to the routes of an app bus, which the ResourceManager sends to the containers that need
 * it. Every update is safe to repeat.
 */
@Tagged
public sealed interface RouteUpdate {
  record Changed(Routes routes) implements RouteUpdate {}

  record Ended(ContainerId container) implements RouteUpdate {}

  /**
   * All routes that the ResourceManager has for the recipient. After the ResourceManager restarts,
   * a live container may be missing from {@code routes} until its node has joined. So a container
   * is gone only if it is missing from {@code live}.
   */
  @TypeName("Picture")
  record Snapshot(List<ContainerId> live, List<Routes> routes) implements RouteUpdate {}

  /**
   * The recipient has all consumers of these addresses, and gets their changes. Like {@link
   * ResolvedAll}, this goes only to a container that has announced an {@link Interest}, since the
   * containers of release 0.1.0 cannot read it.
   */
  record Resolved(List<String> addresses) implements RouteUpdate {}

  /** The recipient has all routes, and need never announce an interest again. */
  record ResolvedAll() implements RouteUpdate {}
}
