package io.weft.protocol.bus;

import io.weft.api.ContainerId;
import java.util.List;

/**
 * The routes that a container needs. A container that announces no interest gets all routes.
 *
 * @param addresses the addresses that the container sends to, which add to those it named before
 * @param peers the containers that it knows. Only a whole announcement lists them, so that a new
 *     ResourceManager can report their changes and their ends.
 */
public record Interest(List<String> addresses, List<ContainerId> peers) {
  /** A container that names more addresses than this gets all routes. */
  public static final int MAX_ADDRESSES = 256;

  public Interest {
    addresses = List.copyOf(addresses);
    peers = List.copyOf(peers);
  }
}
