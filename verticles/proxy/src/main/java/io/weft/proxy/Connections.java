package io.weft.proxy;

import static java.util.Objects.requireNonNullElse;

import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * All connections of clients, and the memory that they hold. When a limit is reached, whoever has
 * kept the proxy waiting for longest is closed, so that slow clients cannot shut out the others.
 */
final class Connections {
  private final Set<ClientConnection> all = new LinkedHashSet<>();
  private final Map<ClientConnection, Integer> input = new LinkedHashMap<>();
  private final Set<Flow> stalled = new LinkedHashSet<>();
  private final Set<ClientConnection> wide = new HashSet<>();
  private final Limits limits;
  private final SharedLimit sockets;
  private final SharedLimit requestBytes;
  private long inputBytes;
  private long stalledBytes;

  Connections(Limits limits) {
    this.limits = limits;
    this.sockets = new SharedLimit(limits.connections());
    this.requestBytes = new SharedLimit(limits.requestBytes());
  }

  Limits limits() {
    return limits;
  }

  /** Says whether another connection fits, if need be in place of the one idle for longest. */
  boolean makeRoom(Listener port) {
    if (!sockets.fits(port, 1)) {
      all.stream()
          .filter(ClientConnection::isIdle)
          .min((one, other) -> Long.signum(one.idleSince() - other.idleSince()))
          .ifPresent(ClientConnection::abort);
    }
    return sockets.fits(port, 1);
  }

  boolean isCrowded() {
    return all.size() > limits.connections() / 4;
  }

  void add(ClientConnection connection) {
    all.add(connection);
    sockets.take(connection.listener(), 1);
  }

  void remove(ClientConnection connection) {
    if (all.remove(connection)) {
      sockets.take(connection.listener(), -1);
    }
    narrow(connection);
    holdInput(connection, 0);
  }

  /** Says whether a connection may have wide buffers in the kernel, until {@link #narrow}. */
  boolean widen(ClientConnection connection) {
    return wide.size() < Limits.WIDE_CONNECTIONS && wide.add(connection);
  }

  void narrow(ClientConnection connection) {
    wide.remove(connection);
  }

  /** Notes how many bytes of a connection wait in the proxy to be understood. */
  void holdInput(ClientConnection connection, int bytes) {
    Integer before = bytes == 0 ? input.remove(connection) : input.put(connection, bytes);
    inputBytes += bytes - requireNonNullElse(before, 0);
    while (bytes > 0 && inputBytes > limits.inputBytes()) {
      input.keySet().iterator().next().abort();
    }
  }

  void stall(Flow flow) {
    stalled.add(flow);
    stalledBytes += flow.heldBytes();
    while (stalledBytes > limits.stalledBytes()) {
      Flow oldest = stalled.iterator().next();
      unstall(oldest);
      oldest.abort();
    }
  }

  void unstall(Flow flow) {
    if (stalled.remove(flow)) {
      stalledBytes -= flow.heldBytes();
    }
  }

  /** Takes memory for a request, if there is enough. */
  boolean admit(Listener port, int bytes) {
    boolean fits = requestBytes.fits(port, bytes);
    if (fits) {
      requestBytes.take(port, bytes);
    }
    return fits;
  }

  void release(Listener port, int bytes) {
    requestBytes.take(port, -bytes);
  }

  boolean haveRequests() {
    return all.stream().anyMatch(ClientConnection::hasRequests);
  }

  void shutDown(Listener listener) {
    all.stream()
        .filter(connection -> connection.listener().equals(listener))
        .toList()
        .forEach(ClientConnection::shutDown);
  }

  void expire(long now) {
    List.copyOf(all).forEach(connection -> connection.expire(now));
  }
}
