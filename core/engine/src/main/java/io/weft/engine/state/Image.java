package io.weft.engine.state;

import io.weft.api.AppId;
import io.weft.api.Ask;
import io.weft.api.Container;
import io.weft.api.ContainerId;
import io.weft.engine.state.Entry.AppEnded;
import io.weft.engine.state.Entry.AppSubmitted;
import io.weft.protocol.Blob;
import io.weft.protocol.NodeProfile;
import io.weft.protocol.Tagged;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A small, immutable piece of a snapshot. Restoring a snapshot's images in order rebuilds the
 * state.
 */
@Tagged
public sealed interface Image {
  record Counters(long lastApp, long lastContainer) implements Image {}

  record NodeImage(NodeProfile profile, @Nullable Long lostAtMillis) implements Image {}

  record AppImage(
      AppSubmitted submitted,
      @Nullable AppEnded ended,
      @Nullable Blob checkpoint,
      long exitsCovered,
      List<ContainerId> uncoveredExits)
      implements Image {}

  record AskImage(AppId app, Ask ask, int granted) implements Image {}

  /** Only a live task's container has an ask's key. */
  record ContainerImage(Container container, @Nullable String askKey) implements Image {}
}
