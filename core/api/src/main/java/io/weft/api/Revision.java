package io.weft.api;

import java.util.Collections;
import java.util.Map;
import java.util.TreeMap;

/**
 * The desired state of an app with services, as its owner last set it.
 *
 * @param number increases with every change, including a change of an instance count
 * @param version identifies what the instances run; a rollback returns to an earlier version
 * @param serviceVersions for each service, the version in which that service last changed
 * @param spec the whole spec
 */
public record Revision(
    int number, int version, Map<String, Integer> serviceVersions, AppSpec spec) {
  public Revision {
    serviceVersions = Collections.unmodifiableSortedMap(new TreeMap<>(serviceVersions));
  }

  /** The version that a service's instances should have in their {@link Task}. */
  public int versionOf(ServiceSpec service) {
    return serviceVersions.getOrDefault(service.name(), version);
  }
}
