package io.weft.api;

import java.util.Collections;
import java.util.Map;
import java.util.TreeMap;

/**
 * What an app's owner wants now.
 *
 * @param number rises with every change, of an instance count too
 * @param version names what the instances run; a rollback returns to an earlier one
 * @param serviceVersions by service, the version in which it last changed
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
