package io.weft.yarn.cluster;

import io.weft.api.Resources;
import io.weft.protocol.report.QueueReport;
import java.util.List;
import java.util.Optional;

/** A queue's memory as YARN states it: in fractions of its parent's. */
public record QueueShares(QueueReport queue, List<QueueReport> all, Resources cluster) {
  public String lastName() {
    return queue.name().substring(queue.name().lastIndexOf('.') + 1);
  }

  public List<QueueReport> children() {
    return all.stream()
        .filter(
            other ->
                other
                    .name()
                    .equals(queue.name() + "." + new QueueShares(other, all, cluster).lastName()))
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

  /** Of its guarantee. */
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
