package io.weft.nm.instance;

import io.weft.protocol.session.NodeEvent;
import java.util.function.Consumer;

/** The node's session with the ResourceManager, as its instances use it. */
public interface Uplink {
  boolean isOnline();

  /** It sends into the void once this session has ended. */
  Consumer<NodeEvent> currentSession();
}
