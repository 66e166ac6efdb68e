package io.weft.api.scheduler;

import static java.util.Objects.requireNonNull;

import io.weft.api.Resources;
import java.time.Duration;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * A queue's limits and entitlements, which the engine enforces. Each rule applies to the queue
 * together with all the queues below it.
 */
public final class QueueRules {
  /** No limit, no guarantee and no preemption. */
  public static final QueueRules DEFAULT = builder().build();

  private final Builder values;

  private QueueRules(Builder values) {
    this.values = values;
  }

  public static Builder builder() {
    return new Builder();
  }

  /** The least that the queue's fair share can be, as long as the queue has that much demand. */
  public Resources guarantee() {
    return values.guarantee;
  }

  /** Siblings' fair shares are in proportion to their weights. */
  public double weight() {
    return values.weight;
  }

  public Optional<Resources> maximum() {
    return Optional.ofNullable(values.maximum);
  }

  public int maxRunningApps() {
    return values.maxRunningApps;
  }

  /**
   * The most that the masters in the queue may hold together. One master may always start, however
   * large it is. If the root sets no limit, its limit is a quarter of the cluster, so that masters
   * leave room for their workers.
   */
  public Optional<Resources> masterLimit() {
    return Optional.ofNullable(values.masterLimit);
  }

  /**
   * Whether preemption also compares cpus. This must agree with the ranks, or preemption and
   * granting would undo each other.
   */
  public boolean sharesCpus() {
    return values.sharesCpus;
  }

  /** Whether other queues may take what this queue holds beyond its fair share. */
  public boolean isPreemptible() {
    return values.preemptible;
  }

  /**
   * How long the queue stays below its guarantee before it preempts others. If empty, it never
   * preempts for its guarantee.
   */
  public Optional<Duration> guaranteeTimeout() {
    return Optional.ofNullable(values.guaranteeTimeout);
  }

  /**
   * How long the queue stays below {@link #fairShareThreshold} before it preempts others. If empty,
   * it never preempts for its fair share.
   */
  public Optional<Duration> fairShareTimeout() {
    return Optional.ofNullable(values.fairShareTimeout);
  }

  /** The fraction of the queue's fair share below which {@link #fairShareTimeout} runs. */
  public double fairShareThreshold() {
    return values.fairShareThreshold;
  }

  /** A few words that {@code weft queues} shows beside the queue, such as its ordering. */
  public String note() {
    return values.note;
  }

  /**
   * Builds rules. Each method sets the rule that {@link QueueRules} describes under the same name.
   */
  public static final class Builder implements Cloneable {
    private Resources guarantee = Resources.NONE;
    private double weight = 1;
    private @Nullable Resources maximum;
    private int maxRunningApps = Integer.MAX_VALUE;
    private @Nullable Resources masterLimit;
    private boolean sharesCpus = true;
    private boolean preemptible = true;
    private @Nullable Duration guaranteeTimeout;
    private @Nullable Duration fairShareTimeout;
    private double fairShareThreshold;
    private String note = "";

    private Builder() {}

    public Builder guarantee(Resources amount) {
      guarantee = requireNonNull(amount);
      return this;
    }

    public Builder weight(double amount) {
      if (!Double.isFinite(amount) || amount < 0) {
        throw new IllegalArgumentException("a weight is 0 or more, not " + amount);
      }
      weight = amount;
      return this;
    }

    public Builder maximum(@Nullable Resources amount) {
      maximum = amount;
      return this;
    }

    public Builder maxRunningApps(int count) {
      maxRunningApps = count;
      return this;
    }

    public Builder masterLimit(@Nullable Resources amount) {
      masterLimit = amount;
      return this;
    }

    public Builder sharesCpus(boolean shares) {
      sharesCpus = shares;
      return this;
    }

    public Builder preemptible(boolean isPreemptible) {
      preemptible = isPreemptible;
      return this;
    }

    public Builder guaranteeTimeout(@Nullable Duration timeout) {
      guaranteeTimeout = timeout;
      return this;
    }

    public Builder fairShareTimeout(@Nullable Duration timeout, double threshold) {
      if (!(threshold >= 0 && threshold <= 1)) {
        throw new IllegalArgumentException("a threshold is from 0 to 1, not " + threshold);
      }
      fairShareTimeout = timeout;
      fairShareThreshold = threshold;
      return this;
    }

    public Builder note(String text) {
      note = requireNonNull(text);
      return this;
    }

    public QueueRules build() {
      try {
        return new QueueRules((Builder) super.clone());
      } catch (CloneNotSupportedException impossible) {
        throw new AssertionError(impossible);
      }
    }
  }
}
