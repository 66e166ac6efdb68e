package io.weft.api;

import java.util.Collections;
import java.util.Map;
import java.util.TreeMap;

/**
 * Where a serving container is reached.
 *
 * @param host its node's advertised address
 * @param ports by name, sorted
 */
public record Endpoint(String host, Map<String, Integer> ports) {
  public Endpoint {
    ports = Collections.unmodifiableSortedMap(new TreeMap<>(ports));
  }
}
