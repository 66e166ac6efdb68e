package io.weft.engine.state;

import io.weft.api.Canaries;
import io.weft.api.Revision;
import io.weft.api.ServiceSpec;
import io.weft.api.Task;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * The instances of a service that should run one version. A service has one group, and a second for
 * its canaries while an update waits for its promotion.
 *
 * @param service what the group runs, and how many instances it has
 * @param canary whether the group is among {@link Canaries#services}
 */
public record InstanceGroup(ServiceSpec service, int version, boolean canary) {
  /** An app's groups, in the spec's order and with the canaries last. */
  public static List<InstanceGroup> of(App app) {
    Revisions revisions = app.revisions();
    Revision stable = revisions.stable();
    return Stream.concat(
            stable.spec().services().stream()
                .map(service -> new InstanceGroup(service, stable.versionOf(service), false)),
            revisions.canaries().stream()
                .flatMap(canaries -> canaries.services().stream())
                .map(
                    service ->
                        new InstanceGroup(service, revisions.current().versionOf(service), true)))
        .toList();
  }

  /** The group that a task belongs to. There is none if its service has been removed. */
  public static Optional<InstanceGroup> of(App app, Task task) {
    boolean canary = app.isCanary(task);
    return of(app).stream()
        .filter(group -> group.canary == canary && group.service.name().equals(task.name()))
        .findFirst();
  }
}
