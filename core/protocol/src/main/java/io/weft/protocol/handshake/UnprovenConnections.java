package io.weft.protocol.handshake;

import io.netty.channel.Channel;
import java.net.InetSocketAddress;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Bounds the connections to one port that have shown no key or token yet. Beyond the limit, the
 * address that has the most connections loses its oldest. A new connection is never refused, so
 * peers that stall cannot lock out one that proves itself promptly. Any thread may call.
 */
public final class UnprovenConnections {
  /** One connection's place among the unproven ones. */
  public final class Place {
    private final String address;
    private final Runnable close;

    private Place(String address, Runnable close) {
      this.address = address;
      this.close = close;
    }

    /** Call this once the connection has proved itself, or has closed. It is safe to repeat. */
    public void leave() {
      remove(this);
    }
  }

  private final Map<String, Set<Place>> byAddress = new LinkedHashMap<>();
  private final int limit;
  private int count;

  public UnprovenConnections(int limit) {
    this.limit = limit;
  }

  /** Counts a new connection. {@code close} runs on some caller's thread if it has to make way. */
  public Place add(String address, Runnable close) {
    Place place = new Place(address, close);
    Place displaced = addAndDisplace(place);
    if (displaced != null) {
      displaced.close.run();
    }
    return place;
  }

  /** Counts a registered channel, which leaves its place by itself when it closes. */
  @SuppressWarnings("FutureReturnValueIgnored") // Nothing waits for the close.
  public Place add(Channel connection) {
    Place place =
        add(
            connection.remoteAddress() instanceof InetSocketAddress peer
                ? peer.getHostString()
                : "",
            connection::close);
    connection.closeFuture().addListener(closed -> place.leave());
    return place;
  }

  private synchronized @Nullable Place addAndDisplace(Place place) {
    byAddress.computeIfAbsent(place.address, first -> new LinkedHashSet<>()).add(place);
    if (++count <= limit) {
      return null;
    }
    Place oldest =
        byAddress.values().stream()
            .max(Comparator.comparingInt(Set::size))
            .orElseThrow()
            .iterator()
            .next();
    remove(oldest);
    return oldest;
  }

  private synchronized void remove(Place place) {
    Set<Place> places = byAddress.get(place.address);
    if (places != null && places.remove(place)) {
      count--;
      if (places.isEmpty()) {
        byAddress.remove(place.address);
      }
    }
  }
}
