package io.weft.engine.state;

import static io.weft.engine.state.InstanceCounts.withCounts;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.weft.api.AppSpec;
import io.weft.api.Canaries;
import io.weft.api.Revision;
import io.weft.api.ServiceSpec;
import io.weft.api.Task;
import io.weft.protocol.report.RolloutReport;
import io.weft.protocol.report.SubmitReport;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The revisions of one app that may be needed again. The record is immutable, and each change
 * returns a new one.
 *
 * @param current the revision that the owner wants
 * @param accepted the last version that worked, which a failed version reverts to; it has the
 *     number of the last revision that the master reached
 * @param previous the version that was accepted before that, which a rollback returns to
 * @param lastVersion the highest version that was ever given out
 * @param rejection the last version that failed
 * @param lastRequest the last change, kept so that repeating it has no effect
 * @param canary null unless the current version began with canaries
 * @param restarts those of the kept revisions' and live containers' versions that run an earlier
 *     version's image
 */
public record Revisions(
    Revision current,
    @Nullable Revision accepted,
    @Nullable Revision previous,
    int lastVersion,
    RolloutReport.@Nullable Rejection rejection,
    @Nullable Request lastRequest,
    @Nullable Canary canary,
    List<Restart> restarts) {
  public Revisions {
    restarts = List.copyOf(requireNonNullElse(restarts, List.of())); // Release 0.1.0 stored none.
  }

  /** The revision that started a version's canaries, and whether that version is promoted. */
  public record Canary(int revision, boolean promoted) {}

  /** A change that came with an idempotency key, and its reply. */
  public record Request(String idempotencyKey, SubmitReport reply) {}

  static Revisions first(AppSpec spec) {
    Map<String, Integer> versions = new TreeMap<>();
    spec.services().forEach(service -> versions.put(service.name(), 1));
    return new Revisions(
        new Revision(1, 1, versions, spec), null, null, 1, null, null, null, List.of());
  }

  /** The revisions whose versions may still run. */
  public Stream<Revision> kept() {
    return Stream.of(current, accepted, previous).filter(Objects::nonNull);
  }

  public int acceptedVersion() {
    return accepted == null ? 0 : accepted.version();
  }

  public int reachedRevision() {
    return accepted == null ? 0 : accepted.number();
  }

  /** The canaries, while the current version waits for its promotion. */
  public Optional<Canaries> canaries() {
    return canary == null || canary.promoted()
        ? Optional.empty()
        : Optional.of(
            new Canaries(
                current, requireNonNull(accepted), reachedRevision() >= canary.revision()));
  }

  /** The revision that all instances but the canaries should run. */
  public Revision stable() {
    return canaries().map(Canaries::stable).orElse(current);
  }

  /**
   * Makes a new spec current. A service whose launch, size and placement are unchanged keeps its
   * version, so that its instances stay.
   */
  public Revisions updatedTo(AppSpec spec) {
    List<Revision> known = Stream.of(current, accepted).filter(Objects::nonNull).toList();
    Map<String, Integer> versions = new TreeMap<>();
    for (ServiceSpec service : spec.services()) {
      versions.put(
          service.name(),
          known.stream()
              .filter(
                  each ->
                      each.spec()
                          .service(service.name())
                          .filter(other -> runAlike(service, other))
                          .isPresent())
              .map(each -> each.versionOf(service))
              .findFirst()
              .orElse(lastVersion + 1));
    }
    int version =
        known.stream()
            .filter(each -> each.serviceVersions().equals(versions))
            .map(Revision::version)
            .findFirst()
            .orElse(lastVersion + 1);
    // A count that changes without a new version is plain scaling, so a revert must not undo it.
    List<ServiceSpec> scaled =
        spec.services().stream()
            .filter(
                each ->
                    current
                        .spec()
                        .service(each.name())
                        .filter(was -> runAlike(was, each) && was.instances() != each.instances())
                        .isPresent())
            .toList();
    Revisions updated =
        countingOnRevert(scaled).withAppKeysOf(spec).withCurrent(version, versions, spec);
    return version == current.version() ? updated : updated.startingCanaries();
  }

  /** Lets the version whose canaries run replace the stable one. */
  public Revisions promoted() {
    return withCurrent(current.version(), current.serviceVersions(), current.spec())
        .withCanary(new Canary(requireNonNull(canary).revision(), true));
  }

  /**
   * Gives these services a new version of the same spec, so that their instances are replaced.
   * Those in {@code pulled} resolve their tag anew, which is tried as any update is. {@code live}
   * holds the tasks of the live containers, whose versions must keep their images.
   */
  public Revisions restarted(List<String> services, List<String> pulled, List<Task> live) {
    int version = lastVersion + 1;
    Map<String, Integer> versions = new TreeMap<>(current.serviceVersions());
    List<Restart> all = new ArrayList<>(restarts);
    all.removeIf(
        restart -> kept().noneMatch(restart::isIn) && live.stream().noneMatch(restart::isOf));
    for (String name : services) {
      int before = requireNonNull(versions.put(name, version));
      if (!pulled.contains(name)) {
        all.add(new Restart(name, version, originOf(name, before)));
      }
    }
    Revisions next =
        new Revisions(current, accepted, previous, lastVersion, rejection, lastRequest, canary, all)
            .withCurrent(version, versions, current.spec());
    return services.isEmpty() ? this : pulled.isEmpty() ? next : next.startingCanaries();
  }

  /** The version whose image a version of a service runs. */
  public int originOf(String service, int version) {
    return restarts.stream()
        .filter(each -> each.version() == version && each.service().equals(service))
        .map(Restart::origin)
        .findFirst()
        .orElse(version);
  }

  /**
   * Changes a service's count. The new count also holds if the version that is being rolled out is
   * reverted.
   */
  public Revisions scaled(ServiceSpec service) {
    AppSpec spec =
        current
            .spec()
            .withServices(
                current.spec().services().stream()
                    .map(each -> each.name().equals(service.name()) ? service : each)
                    .toList());
    return countingOnRevert(List.of(service))
        .withCurrent(current.version(), current.serviceVersions(), spec);
  }

  /**
   * Changes the count of a service with {@code autoscale}. While canaries run, the service is the
   * stable one, and the wanted version follows its count only if that scales too.
   */
  public Revisions autoscaled(ServiceSpec service) {
    boolean follows =
        current.spec().service(service.name()).map(ServiceSpec::autoscale).isPresent();
    return countingOnRevert(List.of(service))
        .withCurrent(
            current.version(),
            current.serviceVersions(),
            withCounts(current.spec(), follows ? List.of(service) : List.of()));
  }

  /** Returns to the last other version that worked, with the instance counts that are in force. */
  public Optional<Revisions> rolledBack() {
    return Optional.ofNullable(current.version() == acceptedVersion() ? previous : accepted)
        .map(
            target ->
                withCurrent(
                    target.version(),
                    target.version() == acceptedVersion()
                        ? target.serviceVersions()
                        : keepingRestarts(target),
                    withCounts(target.spec(), stable().spec().services())));
  }

  /**
   * Accepts the current revision, which the master has reached. A version that has started no
   * instance, or only canaries, has not worked yet, so it can still be reverted.
   */
  public Revisions reached(Predicate<ServiceSpec> hasInstances) {
    if (accepted != null && (canaries().isPresent() || isUntried(accepted, hasInstances))) {
      Revision fallback =
          new Revision(
              current.number(),
              accepted.version(),
              accepted.serviceVersions(),
              withCounts(accepted.spec(), stable().spec().services()));
      return new Revisions(
          current, fallback, previous, lastVersion, rejection, lastRequest, canary, restarts);
    }
    // A rollback after a restart goes to the version before, and not to the same spec again.
    Revision before = current.version() == acceptedVersion() || isRestart() ? previous : accepted;
    return new Revisions(
        current, current, before, lastVersion, rejection, lastRequest, canary, restarts);
  }

  public Revisions reverted(String reason) {
    Revision target = requireNonNull(accepted);
    RolloutReport.Rejection failed =
        new RolloutReport.Rejection(current.number(), current.version(), reason);
    return new Revisions(
            current, accepted, previous, lastVersion, failed, lastRequest, canary, restarts)
        .withCurrent(target.version(), target.serviceVersions(), target.spec());
  }

  public Revisions withLastRequest(@Nullable Request request) {
    return new Revisions(
        current, accepted, previous, lastVersion, rejection, request, canary, restarts);
  }

  /** Holds a new version back if any service that it changes asks for canaries. */
  private Revisions startingCanaries() {
    if (accepted == null || new Canaries(current, accepted, false).counts().isEmpty()) {
      return this;
    }
    // A service that the update has woken must wake at its stable version too.
    Revision stable = accepted;
    List<ServiceSpec> woken =
        current.spec().services().stream()
            .filter(
                each ->
                    stable
                        .spec()
                        .service(each.name())
                        .filter(old -> old.instances() == 0)
                        .filter(old -> old.autoscale() != null || each.autoscale() != null)
                        .isPresent())
            .toList();
    return countingOnRevert(woken).withCanary(new Canary(current.number(), false));
  }

  private Revisions withCanary(Canary next) {
    return new Revisions(
        current, accepted, previous, lastVersion, rejection, lastRequest, next, restarts);
  }

  private boolean isUntried(Revision working, Predicate<ServiceSpec> hasInstances) {
    List<ServiceSpec> changed =
        current.spec().services().stream()
            .filter(
                each ->
                    !Objects.equals(
                        current.versionOf(each), working.serviceVersions().get(each.name())))
            .toList();
    return !changed.isEmpty() && changed.stream().noneMatch(hasInstances);
  }

  /** Whether the current version runs just what the accepted version does. */
  private boolean isRestart() {
    return accepted != null
        && accepted.serviceVersions().keySet().equals(current.serviceVersions().keySet())
        && accepted.spec().services().stream().allMatch(each -> runsAsCurrent(accepted, each));
  }

  /**
   * The target's versions, except that a service that was only restarted since keeps its instances.
   */
  private Map<String, Integer> keepingRestarts(Revision target) {
    Map<String, Integer> versions = new TreeMap<>(target.serviceVersions());
    target.spec().services().stream()
        .filter(service -> runsAsCurrent(target, service))
        .forEach(service -> versions.put(service.name(), current.versionOf(service)));
    return versions;
  }

  private boolean runsAsCurrent(Revision revision, ServiceSpec service) {
    String name = service.name();
    return current.spec().service(name).filter(now -> runAlike(now, service)).isPresent()
        && originOf(name, revision.versionOf(service))
            == originOf(name, current.versionOf(service));
  }

  /**
   * The group and the webhooks are the app's and not a version's, so no revert or rollback changes
   * who has access, or who is told.
   */
  private Revisions withAppKeysOf(AppSpec spec) {
    return new Revisions(
        current,
        withAppKeys(accepted, spec),
        withAppKeys(previous, spec),
        lastVersion,
        rejection,
        lastRequest,
        canary,
        restarts);
  }

  private static @Nullable Revision withAppKeys(@Nullable Revision revision, AppSpec spec) {
    return revision == null
        ? null
        : new Revision(
            revision.number(),
            revision.version(),
            revision.serviceVersions(),
            revision.spec().withGroup(spec.group()).withWebhooks(spec.webhooks()));
  }

  /** Makes these services' counts hold through a revert. */
  private Revisions countingOnRevert(List<ServiceSpec> counted) {
    Revision fallback =
        accepted == null
            ? null
            : new Revision(
                accepted.number(),
                accepted.version(),
                accepted.serviceVersions(),
                withCounts(accepted.spec(), counted));
    return new Revisions(
        current, fallback, previous, lastVersion, rejection, lastRequest, canary, restarts);
  }

  private Revisions withCurrent(int version, Map<String, Integer> serviceVersions, AppSpec spec) {
    Revision next =
        new Revision(current.number() + 1, version, serviceVersions, waking(spec, serviceVersions));
    return new Revisions(
        next,
        accepted,
        previous,
        Math.max(lastVersion, version),
        rejection,
        lastRequest,
        version == current.version() ? canary : null,
        restarts);
  }

  /** Wakes each sleeping service whose version changes, so that the change is tried at once. */
  private AppSpec waking(AppSpec spec, Map<String, Integer> serviceVersions) {
    return spec.withServices(
        spec.services().stream()
            .map(
                each ->
                    each.isAsleep()
                            && !Objects.equals(
                                serviceVersions.get(each.name()),
                                current.serviceVersions().get(each.name()))
                        ? each.withInstances(1)
                        : each)
            .toList());
  }

  /** Whether the two services' instances are interchangeable. */
  private static boolean runAlike(ServiceSpec one, ServiceSpec other) {
    return one.launch().equals(other.launch())
        && one.resources().equals(other.resources())
        && one.placement().equals(other.placement());
  }
}
