package io.weft.scheduler.fair;

import io.weft.api.scheduler.QueueFile;
import io.weft.api.scheduler.SchedulerPlugin;
import io.weft.api.scheduler.SchedulingPolicy;
import java.util.Optional;

/** Shares the cluster among queues by weight. Without a queue file, each user gets a queue. */
public final class FairPlugin implements SchedulerPlugin {
  @Override
  public String name() {
    return "fair";
  }

  @Override
  public Optional<String> rootElement() {
    return Optional.of("allocations");
  }

  @Override
  public SchedulingPolicy createPolicy(QueueFile file) {
    return new FairPolicy(
        file.isXml() ? new FairXmlParser(file).read() : FairYamlParser.read(file.root()));
  }
}
