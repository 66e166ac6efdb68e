package io.weft.journal.messages;

import java.util.function.Consumer;

/** The way to the other members. No call blocks, and a message that cannot leave is dropped. */
public interface PeerTransport {
  /** For a member that has none. */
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

  /** Whether its host says that the process is gone. This one call blocks. */
  boolean refusesConnections(MemberInfo peer);
}
