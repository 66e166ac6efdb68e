package io.weft.protocol.report;

import java.util.Map;

/**
 * The cluster's load at one moment, as its charts show it.
 *
 * @param queues by name, what the largest queues hold
 */
public record ClusterSample(Load capacity, Load allocated, Load used, Map<String, Load> queues) {
  /** How far back a chart goes, and so how far apart its samples are. */
  public enum Span {
    MINUTES(1),
    HOUR(12),
    DAY(288);

    private final int stepSeconds;

    Span(int stepSeconds) {
      this.stepSeconds = stepSeconds;
    }

    public int stepSeconds() {
      return stepSeconds;
    }
  }
}
