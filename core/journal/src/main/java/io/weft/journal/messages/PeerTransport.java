package io.weft.journal.messages;

import java.util.function.Consumer;

/**
 * Carries messages to and from the other members. Sending never blocks, and a message that cannot
 * be sent is dropped.
 */
public interface PeerTransport {
  /** The transport of a member that has no peers. */
  PeerTransport NONE =
      new PeerTransport() {
        @Override
        public void send(String name, PeerMessage message) {}

        @Override
        public void sendToAll(PeerMessage message) {}

        @Override
        public void listen(Consumer<PeerMessage> listener) {}

        @Override
        public boolean refusesConnections(MemberInfo peer) {
          return false;
        }
      };

  void send(String name, PeerMessage message);

  void sendToAll(PeerMessage message);

  /** The listener may be called on any thread. */
  void listen(Consumer<PeerMessage> listener);

  /**
   * Whether the peer's host refuses connections to its port, which means that the process is gone.
   * Only this call blocks.
   */
  boolean refusesConnections(MemberInfo peer);
}
