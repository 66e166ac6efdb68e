package io.weft.engine.state;

import io.weft.api.AppSpec;
import io.weft.api.ServiceSpec;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Carries the counts of services from one revision's spec to another's. */
final class InstanceCounts {
  private InstanceCounts() {}

  /**
   * Copies instance counts into a spec, as far as each service allows. If the sum would be over the
   * limit, the spec keeps its own counts.
   */
  static AppSpec withCounts(AppSpec spec, List<ServiceSpec> counted) {
    Map<String, ServiceSpec> byName = new HashMap<>();
    counted.stream()
        .filter(service -> !service.perNode())
        .forEach(service -> byName.put(service.name(), service));
    try {
      return spec.withServices(
          spec.services().stream()
              .map(
                  each ->
                      each.perNode()
                          ? each
                          : each.withInstancesOf(byName.getOrDefault(each.name(), each)))
              .toList());
    } catch (IllegalArgumentException overItsLimits) {
      return spec;
    }
  }
}
