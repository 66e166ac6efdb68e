package io.weft.container.link;

import io.weft.protocol.MasterEvent;
import io.weft.protocol.bus.BusNews;
import io.weft.protocol.bus.DataAnswer;
import io.weft.protocol.bus.Inquiry;

/** From a NodeManager to a container. */
public sealed interface Down {
  /** The node has a new session with the ResourceManager, which knows nothing of earlier ones. */
  record Online(long session) implements Down {}

  record Offline() implements Down {}

  record News(BusNews news) implements Down {}

  record Answer(DataAnswer answer) implements Down {}

  record ToMaster(MasterEvent event) implements Down {}

  record Ping() implements Down {}

  record Stop() implements Down {}

  record Inquire(long number, Inquiry inquiry) implements Down {}

  /** Whoever made the inquiry has gone. */
  record Dismiss(long number) implements Down {}
}
