package io.weft.agent;

import io.weft.protocol.session.NodeEvent;
import java.util.function.Consumer;

/** The node's session with the ResourceManager, as its containers use it. */
public interface Uplink {
  boolean isOnline();

  /** It sends into the void once this session has ended. */
  Consumer<NodeEvent> currentSession();

  /** Without a session the event is dropped: the next join carries what it said. */
  default void send(NodeEvent event) {
    currentSession().accept(event);
  }
}
