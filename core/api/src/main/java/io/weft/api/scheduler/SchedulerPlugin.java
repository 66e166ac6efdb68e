package io.weft.api.scheduler;

import io.weft.api.Refusal;
import java.util.Optional;

/**
 * The entry point of a scheduler plugin, found by {@link java.util.ServiceLoader}. The plugin's jar
 * gets its own class loader, which sees only the JDK, SLF4J and {@code io.weft.api}.
 */
public interface SchedulerPlugin {
  /**
   * The value of {@code scheduler}, in a queue file or in the settings, that selects this plugin.
   */
  String name();

  /** The root element of the XML files that this plugin reads, or empty if it reads no XML. */
  default Optional<String> rootElement() {
    return Optional.empty();
  }

  /**
   * Reads a queue file and returns its policy. If the cluster has no queue file, {@code file} is
   * empty.
   *
   * @throws Refusal from {@link Setting#refusal}, if the file is wrong
   */
  SchedulingPolicy createPolicy(QueueFile file);
}
