package io.weft.protocol.bus;

import io.weft.api.ContainerId;
import io.weft.protocol.Tagged;
import io.weft.protocol.TypeName;
import java.util.List;

/** What the ResourceManager tells every container on one bus. Each is safe to repeat. */
@Tagged
public sealed interface RouteUpdate {
  record Changed(Routes routes) implements RouteUpdate {}

  record Ended(ContainerId container) implements RouteUpdate {}

  /**
   * All that the ResourceManager knows. After its restart, a live container may be missing from
   * {@code routes} until its node has joined, so only those missing from {@code live} are gone.
   */
  @TypeName("Picture")
  record Snapshot(List<ContainerId> live, List<Routes> routes) implements RouteUpdate {}
}
