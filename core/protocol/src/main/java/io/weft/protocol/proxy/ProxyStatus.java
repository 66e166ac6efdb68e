package io.weft.protocol.proxy;

import io.weft.api.ContainerId;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/**
 * What a proxy tells the ResourceManager: after each update, once it has tried to open the update's
 * ports, and again whenever {@code busy} or {@code problems} change.
 *
 * @param applied the number of the last update that is in force
 * @param busy the instances that have left the table, and still have requests from this proxy
 * @param problems by port, why the proxy cannot serve it
 */
public record ProxyStatus(long applied, List<ContainerId> busy, Map<Integer, String> problems) {
  /**
   * Opens each session, and asks for the whole table. No other status is sent until that has come.
   */
  public static final ProxyStatus SUBSCRIBE = new ProxyStatus(0, List.of(), Map.of());

  public ProxyStatus {
    problems = Collections.unmodifiableSortedMap(new TreeMap<>(problems));
  }
}
