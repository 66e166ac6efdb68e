package io.weft.yarn.cluster;

import io.weft.api.Container;
import io.weft.api.Refusal;
import io.weft.api.Resources;
import io.weft.api.Sizes;
import io.weft.yarn.master.Asks;
import io.weft.yarn.master.Completion;
import io.weft.yarn.shared.Payload;
import java.util.Map;
import org.apache.hadoop.yarn.api.records.ApplicationAttemptId;
import org.apache.hadoop.yarn.api.records.ApplicationId;
import org.apache.hadoop.yarn.api.records.ContainerId;
import org.apache.hadoop.yarn.api.records.ContainerStatus;
import org.apache.hadoop.yarn.api.records.NodeId;
import org.apache.hadoop.yarn.api.records.Resource;
import org.jspecify.annotations.Nullable;

/** Converts Weft's values to YARN's records, and back. */
public final class YarnRecords {

  private YarnRecords() {}

  /** YARN's id has the number of Weft's container, so either can be found from the other. */
  public static ContainerId idOf(ApplicationId app, Container container) {
    return idOf(app, Asks.attemptOf(container), container.id().number());
  }

  public static ContainerId idOf(ApplicationId app, int attempt, long number) {
    return ContainerId.newContainerId(ApplicationAttemptId.newInstance(app, attempt), number);
  }

  /** A node's id is the address of its container endpoint, or {@code NAME:0} if it has none. */
  public static NodeId idOf(String node, Map<String, String> services) {
    String address = services.getOrDefault(Payload.SERVICE, node + ":0");
    int colon = address.lastIndexOf(':');
    return NodeId.newInstance(
        address.substring(0, colon), Integer.parseInt(address.substring(colon + 1)));
  }

  public static Resource of(Resources size) {
    return Resource.newInstance(
        Math.max(0, size.memoryBytes()) / Sizes.MIB,
        (int) Math.max(0, (size.milliCpus() + 999) / 1000));
  }

  public static Resources of(@Nullable Resource size) {
    if (size == null
        || size.getMemorySize() < 0
        || size.getMemorySize() > Integer.MAX_VALUE
        || size.getVirtualCores() < 0) {
      throw Refusal.invalid("a container needs a size, and not " + size);
    }
    return Resources.of(
        Math.max(16, size.getMemorySize()) * Sizes.MIB, Math.max(1, size.getVirtualCores()));
  }

  public static ContainerStatus statusOf(ApplicationId app, Completion end) {
    return ContainerStatus.newInstance(
        idOf(app, end.attempt(), end.number()),
        org.apache.hadoop.yarn.api.records.ContainerState.COMPLETE,
        end.diagnostics(),
        end.status());
  }
}
