package io.weft.protocol.bus;

import static java.util.Objects.requireNonNull;

import io.weft.api.ContainerId;
import java.util.Collections;
import java.util.Map;
import java.util.TreeMap;

/**
 * The consumers of one container, or what has changed about them.
 *
 * @param container whose they are
 * @param endpoint the host and port of its event bus
 * @param phase how far it is
 * @param whole whether this replaces all that is known of the container
 * @param consumers how many it has at each address; 0 removes the address
 */
public record Routes(
    ContainerId container,
    String endpoint,
    Phase phase,
    boolean whole,
    Map<String, Integer> consumers) {
  public static final int MAX_ADDRESSES = 10_000;
  public static final int MAX_ADDRESS_LENGTH = 255;

  /** Every phase gets what is published. They differ in what is sent to one consumer. */
  public enum Phase {
    /** Chosen only where no other container serves the address, since its start may yet fail. */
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
