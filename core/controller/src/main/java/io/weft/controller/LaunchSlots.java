package io.weft.controller;

import io.weft.api.Launch;
import io.weft.api.Sizes;
import io.weft.protocol.Footprint;
import io.weft.protocol.Grant;
import io.weft.protocol.session.NodeOrder;
import java.lang.ref.WeakReference;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Consumer;

/**
 * The large launches that one node has been sent in its session. Encoding and signing such a launch
 * again for each container would keep the engine's thread from other users.
 */
final class LaunchSlots {
  private static final int SLOTS = 16;
  private static final long LARGE_BYTES = 8 * Sizes.KIB;

  /**
   * The launches by slot. The references are weak, so that a launch is freed when the state drops
   * it.
   */
  private final Map<Integer, WeakReference<Launch>> sent = new HashMap<>();

  private int nextSlot;

  /**
   * Returns the grant to send, in which a large launch is replaced by its slot. If the node does
   * not have the launch yet, {@code send} first gets the order that carries it.
   */
  Grant shorten(Grant grant, Consumer<NodeOrder> send) {
    if (!(grant.work() instanceof Grant.Command command)) {
      return grant;
    }
    Launch launch = command.launch();
    int slot = slotOf(launch);
    if (slot < 0) {
      if (Footprint.of(launch) < LARGE_BYTES) {
        return grant;
      }
      slot = nextSlot;
      nextSlot = (nextSlot + 1) % SLOTS;
      sent.put(slot, new WeakReference<>(launch));
      send.accept(new NodeOrder.KeepLaunch(slot, launch));
    }
    return grant.withWork(
        new Grant.KeptCommand(command.task(), slot, command.bus(), command.master()));
  }

  /** An app stores each launch once, so it is enough to look for the same object. */
  private int slotOf(Launch launch) {
    for (Map.Entry<Integer, WeakReference<Launch>> each : sent.entrySet()) {
      if (each.getValue().refersTo(launch)) {
        return each.getKey();
      }
    }
    return -1;
  }
}
