package io.weft.yarn.rest;

import com.fasterxml.jackson.annotation.JsonValue;
import io.weft.api.Resources;
import io.weft.yarn.cluster.YarnRecords;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.hadoop.yarn.api.records.Resource;
import org.jspecify.annotations.Nullable;

/** An object of YARN's REST API, with its fields in order. */
final class Json {
  private final Map<String, Object> fields = new LinkedHashMap<>();

  static Json of(String name, Object value) {
    return new Json().with(name, value);
  }

  /** An empty list is an empty object, as in {@code {"apps": {}}}. */
  static Json listOf(String name, List<Json> items) {
    return items.isEmpty() ? new Json() : of(name, items);
  }

  static Json of(Resources size) {
    Resource yarn = YarnRecords.of(size);
    return of("memory", yarn.getMemorySize())
        .with("vCores", yarn.getVirtualCores())
        .with(
            "resourceInformations",
            of(
                "resourceInformation",
                List.of(
                    information("memory-mb", "Mi", yarn.getMemorySize()),
                    information("vcores", "", yarn.getVirtualCores()))));
  }

  static Json entries(long memory, long vcores) {
    return of(
        "entry",
        List.of(
            of("key", "memory-mb").with("value", memory),
            of("key", "vcores").with("value", vcores)));
  }

  /** A null leaves the field out. */
  Json with(String name, @Nullable Object value) {
    if (value != null) {
      fields.put(name, value);
    }
    return this;
  }

  /** Adds a size as two fields, for memory and for vcores. */
  Json with(String memoryName, String vcoresName, Resources size) {
    return with(memoryName, YarnRecords.of(size).getMemorySize())
        .with(vcoresName, YarnRecords.of(size).getVirtualCores());
  }

  /** Adds fields for what Weft does not have, such as opportunistic containers. */
  Json withZeros(String... names) {
    Stream.of(names).forEach(name -> with(name, 0));
    return this;
  }

  @JsonValue
  Map<String, Object> fields() {
    return fields;
  }

  private static Json information(String name, String units, long value) {
    return of("maximumAllocation", Long.MAX_VALUE)
        .with("minimumAllocation", 0)
        .with("name", name)
        .with("resourceType", "COUNTABLE")
        .with("units", units)
        .with("value", value);
  }
}
