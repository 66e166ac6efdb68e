package io.weft.api.scheduler;

import static java.util.Objects.requireNonNull;

import io.weft.api.Resources;
import java.time.Duration;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * A queue's limits and entitlements, which the engine enforces. Each holds for all below the queue.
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

  /** What its fair share is at least, while it has the demand. */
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
   * What masters may hold. One may always start, however large. On the root, it is a quarter of the
   * cluster unless it is set, so that masters leave room for their workers.
   */
  public Optional<Resources> masterLimit() {
    return Optional.ofNullable(values.masterLimit);
  }

  /** Whether preemption compares cpus too. It must agree with the ranks, or the two would fight. */
  public boolean sharesCpus() {
    return values.sharesCpus;
  }

  /** Whether others may take what it holds beyond its fair share. */
  public boolean isPreemptible() {
    return values.preemptible;
  }

  /** How long it waits below its guarantee before it preempts, if it ever does. */
  public Optional<Duration> guaranteeTimeout() {
    return Optional.ofNullable(values.guaranteeTimeout);
  }

  /** How long it waits below {@link #fairShareThreshold} before it preempts, if it ever does. */
  public Optional<Duration> fairShareTimeout() {
    return Optional.ofNullable(values.fairShareTimeout);
  }

  /** A fraction of its fair share. */
  public double fairShareThreshold() {
    return values.fairShareThreshold;
  }

  /** A few words for {@code weft queues}, such as its ordering. */
  public String note() {
    return values.note;
  }

  /** Sets the rules of the same names. */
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

    public Builder preemptible(boolean mayLose) {
      preemptible = mayLose;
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
