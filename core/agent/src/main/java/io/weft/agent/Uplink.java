package io.weft.agent;

import io.weft.protocol.session.NodeEvent;
import java.util.function.Consumer;

/** The node's session with the ResourceManager, as its containers use it. */
public interface Uplink {
  boolean isOnline();

  /**
   * Returns a sender for the present session. The sender drops all events once that session has
   * ended.
   */
  Consumer<NodeEvent> currentSession();

  /** Without a session the event is dropped, because the next join carries the same information. */
  default void send(NodeEvent event) {
    currentSession().accept(event);
  }
}
