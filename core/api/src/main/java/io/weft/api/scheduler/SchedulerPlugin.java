package io.weft.api.scheduler;

import io.weft.api.Refusal;
import java.util.Optional;

/**
 * The entry point of a plugin's jar, found by {@link java.util.ServiceLoader}. The jar gets a class
 * loader of its own, which sees only the JDK and {@code io.weft.api}.
 */
public interface SchedulerPlugin {
  /** What picks it as the value of {@code scheduler}, in a queue file or the settings. */
  String name();

  /** The root element that picks it for an XML file, if it reads any. */
  default Optional<String> rootElement() {
    return Optional.empty();
  }

  /**
   * Reads a queue file, which is an empty one if the cluster has none.
   *
   * @throws Refusal from {@link Setting#refusal}, if the file is wrong
   */
  SchedulingPolicy createPolicy(QueueFile file);
}
