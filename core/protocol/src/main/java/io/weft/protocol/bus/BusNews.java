package io.weft.protocol.bus;

import io.weft.api.ContainerId;
import io.weft.protocol.Tagged;
import java.util.List;

/** What the ResourceManager tells every container on one bus. Each is safe to repeat. */
@Tagged
public sealed interface BusNews {
  record Changed(Routes routes) implements BusNews {}

  record Ended(ContainerId container) implements BusNews {}

  /**
   * All that the ResourceManager knows. After its restart, a live container may be missing from
   * {@code routes} until its node has joined, so only those missing from {@code live} are gone.
   */
  record Picture(List<ContainerId> live, List<Routes> routes) implements BusNews {}
}
