package io.weft.protocol.document;

import io.weft.api.Autoscale;
import io.weft.api.Durations;
import io.weft.api.ServiceSpec;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads and writes a service's {@code autoscale}: a range, or a mapping. */
public final class AutoscaleFormat {
  private static final Pattern RANGE = Pattern.compile("(\\d{1,9}) ?(?:[-–]|\\.\\.) ?(\\d{1,9})");

  private AutoscaleFormat() {}

  /** A service that names neither {@code requests} nor {@code cpu} is scaled by cpu. */
  public static Autoscale read(Value value) {
    if (value.isText()) {
      return value.as(AutoscaleFormat::range);
    }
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

  private static Autoscale range(String text) {
    Matcher range = RANGE.matcher(text);
    if (!range.matches()) {
      throw new IllegalArgumentException(
          "expected a range such as 0-8, or keys such as {max: 8, requests: 20}, found '"
              + text
              + "'");
    }
    return Autoscale.byCpu(
        Integer.parseInt(range.group(1)),
        Integer.parseInt(range.group(2)),
        Autoscale.DEFAULT_CPU_PERCENT);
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
