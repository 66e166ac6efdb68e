package io.weft.protocol.bus;

import static java.util.Objects.requireNonNull;

import io.weft.api.ContainerId;
import java.util.Collections;
import java.util.Map;
import java.util.TreeMap;

/**
 * The event bus consumers of one container, or a change to them.
 *
 * @param container the container that has the consumers
 * @param endpoint the host and port of the container's event bus
 * @param phase whether the container is starting, serving or leaving
 * @param whole whether this replaces all that is known of the container
 * @param consumers the number of consumers at each address; 0 removes the address
 */
public record Routes(
    ContainerId container,
    String endpoint,
    Phase phase,
    boolean whole,
    Map<String, Integer> consumers) {
  public static final int MAX_ADDRESSES = 10_000;
  public static final int MAX_ADDRESS_LENGTH = 255;

  /**
   * This prefix and an address form a tap, which gets a copy of each message to that address. Any
   * container may send such a message, so every container is told of a tap.
   */
  public static final String TAP = "__weft.tap:";

  /**
   * Decides whether a container is chosen for a message that is sent to one consumer. Published
   * messages reach a container in every phase.
   */
  public enum Phase {
    /** Chosen only if no other container serves the address, since the start may still fail. */
    STARTING,
    SERVING,
    /** Never chosen. */
    LEAVING
  }

  public Routes {
    requireNonNull(container);
    requireNonNull(endpoint);
    requireNonNull(phase);
    consumers = Collections.unmodifiableSortedMap(new TreeMap<>(consumers));
  }
}
