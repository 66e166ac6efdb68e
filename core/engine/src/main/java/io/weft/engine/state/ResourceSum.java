package io.weft.engine.state;

import io.weft.api.Resources;

/**
 * A total of resources that changes in place. Each grant changes a dozen totals, and a new {@link
 * Resources} for each would cost the next grant a cache miss.
 */
public final class ResourceSum {
  private long memoryBytes;
  private long milliCpus;

  /** Holds only the named resources, such as gpus, which most clusters do not have. */
  private Resources named = Resources.NONE;

  public Resources value() {
    return new Resources(memoryBytes, milliCpus, named.counts());
  }

  public boolean isNone() {
    return memoryBytes == 0 && milliCpus == 0 && named.counts().isEmpty();
  }

  /** A negative factor subtracts. */
  public void add(Resources amount, long factor) {
    memoryBytes += amount.memoryBytes() * factor;
    milliCpus += amount.milliCpus() * factor;
    addCounts(amount, factor);
  }

  public void add(ResourceSum other, long factor) {
    memoryBytes += other.memoryBytes * factor;
    milliCpus += other.milliCpus * factor;
    addCounts(other.named, factor);
  }

  public void clear() {
    memoryBytes = 0;
    milliCpus = 0;
    named = Resources.NONE;
  }

  private void addCounts(Resources amount, long factor) {
    if (!amount.counts().isEmpty()) {
      Resources counts = Math.abs(factor) == 1 ? amount : amount.times((double) Math.abs(factor));
      named = new Resources(0, 0, (factor < 0 ? named.minus(counts) : named.plus(counts)).counts());
    }
  }
}
