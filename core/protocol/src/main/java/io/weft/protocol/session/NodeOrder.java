package io.weft.protocol.session;

import io.weft.api.AppId;
import io.weft.api.ContainerId;
import io.weft.protocol.MasterEvent;
import io.weft.protocol.SignedGrant;
import io.weft.protocol.Tagged;
import io.weft.protocol.bus.BusNews;
import io.weft.protocol.bus.DataAnswer;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** What the ResourceManager tells a NodeManager. Each is safe to repeat. */
@Tagged
public sealed interface NodeOrder {
  record Start(ContainerId container, SignedGrant grant) implements NodeOrder {}

  /** With no {@code grace}, the container gets its own. */
  record Stop(ContainerId container, @Nullable Duration grace) implements NodeOrder {}

  /** The container's exit is in the journal. */
  record Forget(ContainerId container) implements NodeOrder {}

  /** Answers a {@link NodeEvent.Serves}, once the app has ended and holds nothing. */
  record AppOver(AppId app) implements NodeOrder {}

  record ToMaster(ContainerId container, MasterEvent event) implements NodeOrder {}

  /** For each container on the node that is on this bus. */
  record ToBus(String bus, BusNews news) implements NodeOrder {}

  record DataAnswered(ContainerId container, DataAnswer answer) implements NodeOrder {}
}
