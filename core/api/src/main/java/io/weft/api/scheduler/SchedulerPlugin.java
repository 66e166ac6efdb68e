package io.weft.api.scheduler;

/**
 * The entry point of a plugin's jar, found by {@link java.util.ServiceLoader}. The jar gets a class
 * loader of its own, which sees only the JDK and {@code io.weft.api}.
 */
public interface SchedulerPlugin {
  /** The name that the ResourceManager's {@code scheduler} setting picks. */
  String name();

  SchedulingPolicy createPolicy();
}
