package io.weft.protocol;

import io.weft.api.AppId;
import io.weft.api.ContainerId;
import io.weft.api.Launch;
import io.weft.api.Resources;
import io.weft.api.Task;
import java.util.Map;

/**
 * The ResourceManager's permission for a node to run one container.
 *
 * @param id the container
 * @param app the app that the container belongs to
 * @param user the app's owner
 * @param node the only node that may run the container
 * @param resources the container's limits
 * @param work what runs in the container
 * @param variables those that the ResourceManager adds: the stable addresses of the services that
 *     it uses, or the time of a scheduled run
 */
public record Grant(
    ContainerId id,
    AppId app,
    String user,
    String node,
    Resources resources,
    Work work,
    Map<String, String> variables) {
  public Grant(
      ContainerId id, AppId app, String user, String node, Resources resources, Work work) {
    this(id, app, user, node, resources, work, Map.of());
  }

  /** What a container runs. */
  @Tagged
  public sealed interface Work {}

  /**
   * A task's process.
   *
   * @param bus the id of the app bus that the process joins, if it runs a verticle
   * @param master whether that verticle is its app's master
   */
  public record Command(Task task, Launch launch, String bus, boolean master) implements Work {}

  /**
   * A {@link Command} that names its launch by a slot, which an earlier order of the node's session
   * has filled.
   */
  public record KeptCommand(Task task, int slot, String bus, boolean master) implements Work {
    public Command with(Launch launch) {
      return new Command(task, launch, bus, master);
    }
  }

  public Grant withWork(Work other) {
    return new Grant(id, app, user, node, resources, other, variables);
  }

  /** The node's proxy, whose program and size the node itself supplies. */
  public record Proxy() implements Work {}

  /** A built-in master, which the NodeManager deploys in its own JVM. */
  public record BuiltInMaster(String name) implements Work {}
}
