package io.weft.api;

import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/**
 * An update that waits for its promotion. The app runs all of the stable revision, and beside that
 * the canaries of the wanted revision. A service that the update adds replaces nothing, and the
 * canaries may need it, so it runs in full and counts among them.
 *
 * @param wanted the revision that a promotion rolls out
 * @param stable the last revision that worked, with its present numbers of instances
 * @param ready whether the canaries have passed their probation, even if one has been lost since
 */
public record Canaries(Revision wanted, Revision stable, boolean ready) {
  /** Whether a service of the wanted revision has canaries beside instances of another version. */
  public boolean tries(ServiceSpec service) {
    return service.canary() > 0
        && stable
            .spec()
            .service(service.name())
            .filter(old -> stable.versionOf(old) != wanted.versionOf(service))
            .isPresent();
  }

  /** For each service that it {@link #tries}, how many canaries should run. */
  public Map<String, Integer> counts() {
    Map<String, Integer> counts = new TreeMap<>();
    wanted.spec().services().stream()
        .filter(this::tries)
        .forEach(service -> counts.put(service.name(), countOf(service)));
    return Collections.unmodifiableMap(counts);
  }

  /**
   * The services that run beside the stable ones, each with the instances that it has meanwhile.
   */
  public List<ServiceSpec> services() {
    return wanted.spec().services().stream()
        .filter(service -> tries(service) || isAdded(service))
        .map(
            service ->
                isAdded(service)
                    ? service
                    : service.withAutoscale(null).withInstances(countOf(service)))
        .toList();
  }

  /** Whether a task is an instance of one of the {@link #services}. */
  public boolean includes(Task task) {
    Optional<ServiceSpec> named = wanted.spec().service(task.name());
    return named.filter(this::isAdded).isPresent()
        || named
            .filter(this::tries)
            .filter(service -> task.version() == wanted.versionOf(service))
            .filter(service -> task.index() < countOf(service))
            .isPresent();
  }

  private boolean isAdded(ServiceSpec service) {
    return stable.spec().service(service.name()).isEmpty();
  }

  private static int countOf(ServiceSpec service) {
    return service.instances() == 0 ? 0 : service.canary();
  }
}
