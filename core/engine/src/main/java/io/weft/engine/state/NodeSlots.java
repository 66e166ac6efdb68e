package io.weft.engine.state;

import io.weft.api.ServiceSpec;
import io.weft.protocol.Footprint;
import java.util.Map;

/** Which instances an app should have: so many of a service, or one on each of certain nodes. */
public final class NodeSlots {
  private Map<String, Map<Integer, String>> byService = Map.of();
  private long bytes;

  /** For each per-node service, the node of each index. */
  public Map<String, Map<Integer, String>> byService() {
    return byService;
  }

  public Map<Integer, String> of(String service) {
    return byService.getOrDefault(service, Map.of());
  }

  /** Whether a service of the spec in force should have an instance with this index. */
  public boolean wants(ServiceSpec service, int index) {
    return service.perNode() ? of(service.name()).containsKey(index) : index < service.instances();
  }

  /** How many instances a service of the spec in force should have. */
  public int count(ServiceSpec service) {
    return service.perNode() ? of(service.name()).size() : service.instances();
  }

  long bytes() {
    return bytes;
  }

  void set(Map<String, Map<Integer, String>> assigned) {
    byService = assigned;
    bytes = assigned.isEmpty() ? 0 : Footprint.of(assigned);
  }
}
