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

  /** They are weak, so that a launch goes when the state lets go of it. */
  private final Map<Integer, WeakReference<Launch>> sent = new HashMap<>();

  private int nextSlot;

  /**
   * Returns the grant to send. If the node needs its launch first, {@code send} gets that order.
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
