package io.weft.protocol.document;

import io.weft.api.Autoscale;
import io.weft.api.Durations;
import io.weft.api.ServiceSpec;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.Map;

/** Reads and writes a service's {@code autoscale}. */
public final class AutoscaleFormat {
  private AutoscaleFormat() {}

  /** A service that names neither {@code requests} nor {@code cpu} is scaled by cpu. */
  public static Autoscale read(Value value) {
    Section rules = value.section("min", "max", "requests", "cpu", "idle");
    int max = rules.require("max").integer(1, ServiceSpec.MAX_INSTANCES);
    int min = rules.integer("min", 0, max, 1);
    int requests = rules.integer("requests", 1, Autoscale.MAX_REQUESTS, 0);
    int cpuPercent =
        rules
            .get("cpu", AutoscaleFormat::percent)
            .orElse(requests > 0 ? 0 : Autoscale.DEFAULT_CPU_PERCENT);
    Duration idle = rules.get("idle", Durations::parse).orElse(Autoscale.DEFAULT_IDLE);
    return rules.at("idle").check(() -> new Autoscale(min, max, requests, cpuPercent, idle));
  }

  static Map<String, Object> write(Autoscale rules) {
    Map<String, Object> tree = new LinkedHashMap<>();
    tree.put("min", rules.min());
    tree.put("max", rules.max());
    if (rules.requests() > 0) {
      tree.put("requests", rules.requests());
    }
    if (rules.cpuPercent() > 0) {
      tree.put("cpu", rules.cpuPercent() + "%");
    }
    tree.put("idle", Durations.format(rules.idle()));
    return tree;
  }

  /** The sign is required, since a bare 2 could mean two cpus as well as 2%. */
  private static int percent(String text) {
    int percent = text.matches("\\d{1,4} ?%") ? Integer.parseInt(text.replaceAll("\\D", "")) : 0;
    if (percent < 1 || percent > Autoscale.MAX_CPU_PERCENT) {
      throw new IllegalArgumentException(
          "expected a share of an instance's cpus from 1%% to %d%%, such as 70%%, found '%s'"
              .formatted(Autoscale.MAX_CPU_PERCENT, text));
    }
    return percent;
  }
}
