package io.weft.api;

import java.util.Collections;
import java.util.Map;
import java.util.TreeMap;

/**
 * The address at which a container takes requests.
 *
 * @param host the advertised address of the container's node
 * @param ports the port numbers, sorted by their names
 */
public record Endpoint(String host, Map<String, Integer> ports) {
  public Endpoint {
    ports = Collections.unmodifiableSortedMap(new TreeMap<>(ports));
  }
}
