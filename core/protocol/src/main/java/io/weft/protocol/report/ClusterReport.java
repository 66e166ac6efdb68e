package io.weft.protocol.report;

import java.util.List;

/** The cluster and its ResourceManagers. */
public record ClusterReport(
    String name, long epoch, String scheduler, List<Manager> resourceManagers) {
  /** One ResourceManager. */
  public record Manager(String id, String role, String url, long pid, String config) {}
}
