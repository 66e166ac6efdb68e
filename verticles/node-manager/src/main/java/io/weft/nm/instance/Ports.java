package io.weft.nm.instance;

import io.weft.api.ContainerId;
import io.weft.api.Refusal;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ThreadLocalRandom;

/** Hands out free ports. Any thread may call. */
final class Ports {
  private final Map<Integer, ContainerId> holders = new ConcurrentHashMap<>();

  /** The numbers that have been fixed ports here, which their instances need again at a restart. */
  private final Set<Integer> fixed = ConcurrentHashMap.newKeySet();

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
      if (!fixed.contains(port) && holders.putIfAbsent(port, holder) == null) {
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

  /** Refuses a port that is in use. This blocks. */
  int takeFixed(ContainerId holder, int port) {
    neverPick(port);
    ContainerId other = holders.putIfAbsent(port, holder);
    if (other != null) {
      throw Refusal.invalid("its fixed port " + port + " is in use by " + other);
    }
    // The last instance's closed connections linger, and keep no server from listening.
    try (Socket socket = new Socket()) {
      socket.setReuseAddress(true);
      socket.bind(new InetSocketAddress(port));
      return port;
    } catch (IOException e) {
      throw Refusal.invalid(
          "its fixed port %d is not free on its host (%s); stop the program that has it, or choose another port"
              .formatted(port, e.getMessage()));
    }
  }

  void neverPick(int port) {
    fixed.add(port);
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
