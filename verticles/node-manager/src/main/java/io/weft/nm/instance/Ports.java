package io.weft.nm.instance;

import io.weft.api.ContainerId;
import io.weft.api.Refusal;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ThreadLocalRandom;

/** Hands out free ports. Any thread may call. */
final class Ports {
  private final Map<Integer, ContainerId> holders = new ConcurrentHashMap<>();
  private final PortRange range;

  Ports(PortRange range) {
    this.range = range;
  }

  /**
   * The search begins at a random port, so that two nodes on one host seldom collide, and an old
   * port is seldom reused. This blocks.
   */
  int take(ContainerId holder) {
    int start = ThreadLocalRandom.current().nextInt(range.size());
    for (int tried = 0; tried < range.size(); tried++) {
      int port = range.first() + (start + tried) % range.size();
      if (holders.putIfAbsent(port, holder) == null) {
        if (isFree(port)) {
          return port;
        }
        holders.remove(port);
      }
    }
    throw Refusal.failed(
        "no port from "
            + range.first()
            + " to "
            + range.last()
            + " is free; widen containers.ports");
  }

  void hold(ContainerId holder, int port) {
    holders.put(port, holder);
  }

  void release(ContainerId holder) {
    holders.values().removeIf(holder::equals);
  }

  /**
   * Tests the port on every address, since a service may choose any. The test only binds, and never
   * listens.
   */
  private static boolean isFree(int port) {
    try (Socket socket = new Socket()) {
      socket.bind(new InetSocketAddress(port));
      return true;
    } catch (IOException taken) {
      return false;
    }
  }
}
