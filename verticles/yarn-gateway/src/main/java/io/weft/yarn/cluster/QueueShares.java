package io.weft.yarn.cluster;

import io.weft.api.Resources;
import io.weft.protocol.report.QueueReport;
import java.util.List;
import java.util.Optional;

/** A queue's memory as YARN reports it: as fractions of the parent queue's memory. */
public record QueueShares(QueueReport queue, List<QueueReport> all, Resources cluster) {
  public String lastName() {
    return queue.name().substring(queue.name().lastIndexOf('.') + 1);
  }

  public List<QueueShares> children() {
    return all.stream()
        .map(other -> new QueueShares(other, all, cluster))
        .filter(other -> other.queue.name().equals(queue.name() + "." + other.lastName()))
        .toList();
  }

  public Resources guarantee() {
    return parent().isEmpty() ? cluster : queue.guarantee();
  }

  public Resources ceiling() {
    return queue.maximum() == null ? cluster : cluster.min(queue.maximum());
  }

  public float capacity() {
    return fraction(guarantee(), parent().map(QueueShares::guarantee).orElse(cluster));
  }

  public float maximum() {
    return Math.min(1, fraction(ceiling(), parent().map(QueueShares::ceiling).orElse(cluster)));
  }

  /** The allocated memory, as a fraction of the queue's guarantee. */
  public float used() {
    return fraction(queue.allocated(), guarantee());
  }

  public static float fraction(Resources part, Resources whole) {
    return whole.memoryBytes() == 0 ? 0 : (float) part.memoryBytes() / (float) whole.memoryBytes();
  }

  private Optional<QueueShares> parent() {
    return all.stream()
        .filter(other -> queue.name().equals(other.name() + "." + lastName()))
        .findFirst()
        .map(other -> new QueueShares(other, all, cluster));
  }
}
