package io.weft.protocol.session;

import io.weft.api.AppId;
import io.weft.api.ContainerId;
import io.weft.api.Launch;
import io.weft.protocol.MasterEvent;
import io.weft.protocol.SignedGrant;
import io.weft.protocol.Tagged;
import io.weft.protocol.bus.DataAnswer;
import io.weft.protocol.bus.RouteUpdate;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** What the ResourceManager tells a NodeManager. Each is safe to repeat. */
@Tagged
public sealed interface NodeOrder {
  record Start(ContainerId container, SignedGrant grant) implements NodeOrder {}

  /**
   * Gives the node a large launch, which the grants that follow in this session name by its slot.
   */
  record KeepLaunch(int slot, Launch launch) implements NodeOrder {}

  /** With no {@code grace}, the container gets its own. */
  record Stop(ContainerId container, @Nullable Duration grace) implements NodeOrder {}

  /** The container's exit is in the journal. */
  record Forget(ContainerId container) implements NodeOrder {}

  /** Answers a {@link NodeEvent.Serves}, once the app has ended and holds nothing. */
  record AppOver(AppId app) implements NodeOrder {}

  /** Someone reads all that the app's tasks print, and they wait for that reader. */
  record ReaderAttached(AppId app) implements NodeOrder {
    /** How long it holds unless it is repeated. */
    public static final Duration LEASE = Duration.ofSeconds(20);
  }

  record ToMaster(ContainerId container, MasterEvent event) implements NodeOrder {}

  /** For each container on the node that is on this bus. */
  record ToBus(String bus, RouteUpdate news) implements NodeOrder {}

  record DataAnswered(ContainerId container, DataAnswer answer) implements NodeOrder {}
}
