package io.weft.protocol.report;

import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The cluster, as the ResourceManager that was asked sees it.
 *
 * @param name the cluster's name
 * @param epoch rises with each takeover
 * @param scheduler the plugin's name
 * @param canTakeOver whether a standby would take over if the active one failed now
 * @param obstacle why not, or why none is active; or null
 * @param alerts what an operator should know
 * @param resourceManagers by id
 * @param featureLevel the level in force
 */
public record ClusterReport(
    String name,
    long epoch,
    String scheduler,
    boolean canTakeOver,
    @Nullable String obstacle,
    List<String> alerts,
    List<Manager> resourceManagers,
    int featureLevel) {
  /**
   * A ResourceManager or a witness. For one that is down, the facts are the last known, if there
   * are any.
   *
   * @param role {@code active}, {@code standby}, {@code witness} or {@code down}
   * @param lag how many committed appends it lacks
   * @param missingUploads how many of the files that apps refer to it has yet to copy
   * @param featureLevel the highest that it has
   */
  public record Manager(
      String id,
      String role,
      @Nullable String url,
      @Nullable Long pid,
      @Nullable String config,
      @Nullable Long lag,
      @Nullable Integer missingUploads,
      @Nullable String version,
      @Nullable Integer featureLevel) {}

  public Optional<Manager> active() {
    return resourceManagers.stream().filter(each -> each.role().equals("active")).findFirst();
  }
}
