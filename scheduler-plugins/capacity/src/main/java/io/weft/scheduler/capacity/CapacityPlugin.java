package io.weft.scheduler.capacity;

import io.weft.api.scheduler.QueueFile;
import io.weft.api.scheduler.SchedulerPlugin;
import io.weft.api.scheduler.SchedulingPolicy;
import java.util.Optional;

/**
 * Guarantees each queue a part of the cluster, and lends what a queue does not use to the others.
 */
public final class CapacityPlugin implements SchedulerPlugin {
  @Override
  public String name() {
    return "capacity";
  }

  @Override
  public Optional<String> rootElement() {
    return Optional.of("configuration");
  }

  @Override
  public SchedulingPolicy createPolicy(QueueFile file) {
    return new CapacityPolicy(
        file.isXml() ? new CapacityXmlParser(file).read() : CapacityYamlParser.read(file.root()));
  }
}
