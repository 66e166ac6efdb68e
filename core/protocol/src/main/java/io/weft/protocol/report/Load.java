package io.weft.protocol.report;

import io.weft.api.Resources;

/** Memory and cpus, which are what a node can measure. */
public record Load(long memoryBytes, long milliCpus) {
  public static final Load NONE = new Load(0, 0);

  public static Load of(Resources resources) {
    return new Load(resources.memoryBytes(), resources.milliCpus());
  }

  public Load plus(Load other) {
    return new Load(memoryBytes + other.memoryBytes, milliCpus + other.milliCpus);
  }

  public Load minus(Load other) {
    return new Load(memoryBytes - other.memoryBytes, milliCpus - other.milliCpus);
  }
}
