package io.weft.engine.apps;

import static java.util.Objects.requireNonNull;

import io.weft.api.AppSpec;
import io.weft.api.Refusal;
import io.weft.api.Revision;
import io.weft.api.ServiceSpec;
import io.weft.api.Task;
import io.weft.engine.decision.Ledger;
import io.weft.engine.state.App;
import io.weft.engine.state.Revisions;
import io.weft.protocol.Caller;
import io.weft.protocol.FeatureLevel;
import io.weft.protocol.document.SpecChanges;
import io.weft.protocol.report.SubmitReport;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * Checks what users ask of an app with services: an update, a count, a rollback, a restart or a
 * promotion. Each becomes a revision, which {@link Rollouts} puts in force.
 */
public final class ServiceChanges {
  private final Ledger ledger;
  private final Allocator allocator;
  private final QueueAssignment queueAssignment;
  private final AdmissionChecks checks;
  private final Rollouts rollouts;

  public ServiceChanges(
      Ledger ledger,
      Allocator allocator,
      QueueAssignment queueAssignment,
      AdmissionChecks checks,
      Rollouts rollouts) {
    this.ledger = ledger;
    this.allocator = allocator;
    this.queueAssignment = queueAssignment;
    this.checks = checks;
    this.rollouts = rollouts;
  }

  /**
   * Gives each service without an instance count the count that it has in the {@code running} spec.
   * So does one that goes on autoscaling, since its spec names only the count that it began with.
   */
  static AppSpec withInstanceCounts(AppSpec spec, @Nullable AppSpec running) {
    if (spec.services().stream()
        .noneMatch(each -> each.keepsInstances() || each.autoscale() != null)) {
      return spec;
    }
    try {
      return spec.withServices(
          spec.services().stream()
              .map(each -> each.withInstancesOf(sourceOfCount(each, running)))
              .toList());
    } catch (IllegalArgumentException overALimit) {
      throw Refusal.invalid("with the counts that its services keep, " + overALimit.getMessage());
    }
  }

  private static ServiceSpec sourceOfCount(ServiceSpec service, @Nullable AppSpec running) {
    return Optional.ofNullable(running)
        .flatMap(spec -> spec.service(service.name()))
        .filter(was -> !was.perNode() && !service.perNode())
        .filter(
            was ->
                service.keepsInstances()
                    || (was.autoscale() != null && service.autoscale() != null))
        .orElse(service);
  }

  void onAdmitted(App app) {
    rollouts.perNodeSlots().update(app);
  }

  Plan planUpdate(
      Caller caller,
      App app,
      AppSpec submitted,
      @Nullable String group,
      @Nullable String idempotencyKey) {
    queueAssignment.requireAccess(caller, app);
    allocator.sizes().check(app.user(), submitted, app.queue());
    AppSpec spec = DefaultNames.asUpdateOf(app, withInstanceCounts(submitted, app.spec()), group);
    requireSameBus(app, spec);
    String queue = spec.queue();
    if (queue != null
        && !queue.equals(app.spec().queue())
        && !("." + app.queue()).endsWith("." + queue)) {
      throw new Refusal(
          Refusal.Kind.CONFLICT,
          app.id()
              + " is in the queue "
              + app.queue()
              + ", which an update cannot change; use 'weft move' first");
    }
    return plan(caller, app, idempotencyKey, true, revisions -> Promotions.updated(app, spec));
  }

  /** Sets a service's instance count. A null name means the app's only service. */
  public SubmitReport scale(
      Caller caller, App app, @Nullable String name, int instances, long nowMillis) {
    List<ServiceSpec> services = app.spec().services();
    if (services.stream()
        .anyMatch(
            each -> (name == null || each.name().equals(name)) && instances > each.instances())) {
      queueAssignment.requireAccess(caller, app);
    }
    requireServices(app);
    List<String> names = services.stream().map(ServiceSpec::name).toList();
    if (name == null ? names.size() > 1 : !names.contains(name)) {
      throw Refusal.invalid(app.id() + " has the services " + names + "; name one of them");
    }
    ServiceSpec service = services.get(name == null ? 0 : names.indexOf(name));
    if (service.perNode()) {
      throw new Refusal(
          Refusal.Kind.CONFLICT,
          "%s runs one instance on each node that fits, so it has no number to set; change its labels, or deploy it with a number of instances"
              .formatted(service.name()));
    }
    Revisions before = app.revisions();
    ServiceSpec stable = before.stable().spec().service(service.name()).orElse(service);
    Revisions scaled;
    try {
      scaled =
          stable.autoscale() == null
              ? before.scaled(service.withInstances(instances))
              : before.autoscaled(stable.withInstances(instances));
    } catch (IllegalArgumentException overALimit) {
      throw Refusal.invalid(String.valueOf(overALimit.getMessage()));
    }
    SubmitReport report = plan(caller, app, null, false, revisions -> scaled).carryOut();
    String what = "was scaled to " + instances + (name == null ? "" : " of " + name);
    ledger.events().recordAction(caller, "scaled", app, what, nowMillis);
    return report;
  }

  public SubmitReport rollBack(
      Caller caller, App app, @Nullable String idempotencyKey, long nowMillis) {
    requireMayReplaceInstances(caller, app);
    Supplier<Refusal> noEarlierVersion =
        () -> new Refusal(Refusal.Kind.CONFLICT, app.id() + " has no earlier version that worked");
    SubmitReport report =
        plan(
                caller,
                app,
                idempotencyKey,
                false,
                revisions -> revisions.rolledBack().orElseThrow(noEarlierVersion))
            .carryOut();
    String what = "was rolled back to version " + report.version();
    ledger.events().recordAction(caller, "rolled-back", app, what, nowMillis);
    return report;
  }

  /**
   * Replaces the instances of one service or, with a null name, of all. The restart is a version of
   * its own, so it is rolled out and given up as an update is. Images stay the same, unless {@code
   * pull} asks to resolve their tags anew.
   */
  public SubmitReport restart(
      Caller caller,
      App app,
      @Nullable String name,
      boolean pull,
      @Nullable String idempotencyKey,
      long nowMillis) {
    requireMayReplaceInstances(caller, app);
    List<ServiceSpec> services = app.spec().services();
    if (name != null && app.spec().service(name).isEmpty()) {
      throw Refusal.invalid(
          "%s has the services %s; name one of them, or none for all"
              .formatted(app.id(), services.stream().map(ServiceSpec::name).toList()));
    }
    if (app.revisions().canaries().isPresent()) {
      throw Promotions.awaitsPromotion(
          app, "a restart would replace all instances by that version");
    }
    Predicate<ServiceSpec> isPulled = each -> pull && PinnedImages.hasTag(each.launch());
    List<ServiceSpec> chosen =
        services.stream()
            .filter(each -> name == null || each.name().equals(name))
            .filter(isPulled.or(ServiceChanges::wantsInstances))
            .toList();
    List<String> names = chosen.stream().map(ServiceSpec::name).toList();
    List<String> pulled = chosen.stream().filter(isPulled).map(ServiceSpec::name).toList();
    List<Task> live =
        app.containers().liveTasks().stream().map(each -> requireNonNull(each.task())).toList();
    SubmitReport report =
        plan(
                caller,
                app,
                idempotencyKey,
                false,
                revisions -> revisions.restarted(names, pulled, live))
            .carryOut();
    String what =
        (name == null ? "was" : "had " + name) + " restarted as version " + report.version();
    ledger.events().recordAction(caller, "restarted", app, what, nowMillis);
    return pull ? report : report.withNotes(PinnedImages.notesOnKept(app, app.revisions()));
  }

  /**
   * Rolls out the version whose canaries are ready. Nothing changes if it is promoted already.
   *
   * @param version the version that the caller means, or null for the current one
   */
  public SubmitReport promote(
      Caller caller,
      App app,
      @Nullable Integer version,
      @Nullable String idempotencyKey,
      long nowMillis) {
    requireMayReplaceInstances(caller, app);
    SubmitReport report =
        plan(caller, app, idempotencyKey, false, revisions -> Promotions.promoted(app, version))
            .carryOut();
    String what = "was promoted to version " + report.version();
    ledger.events().recordAction(caller, "promoted", app, what, nowMillis);
    return report;
  }

  /** {@code isNewSpec} says whether the caller has sent the spec that the change puts in force. */
  private Plan plan(
      Caller caller,
      App app,
      @Nullable String idempotencyKey,
      boolean isNewSpec,
      UnaryOperator<Revisions> change) {
    Revisions before = app.revisions();
    Revisions.Request last = before.lastRequest();
    if (last != null && last.idempotencyKey().equals(idempotencyKey)) {
      return Plan.nothing(app, last.reply());
    }
    Revisions after = change.apply(before);
    List<String> notes = isNewSpec ? PinnedImages.notesOnKept(app, after) : List.of();
    if (after.current().spec().equals(before.current().spec())
        && after.current().version() == before.current().version()
        && after.stable().spec().equals(before.stable().spec())
        && Objects.equals(after.canary(), before.canary())) {
      return Plan.nothing(
          app,
          new SubmitReport(app.id(), before.current().number(), before.current().version(), false)
              .withNotes(notes));
    }
    Proposal proposal = new Proposal(caller, app.user(), after.current().spec(), app, !isNewSpec);
    checks.require(proposal);
    Set<String> shared = SecretSharing.sharedBy(proposal, ledger.state());
    requireNodeForMaster(app, FeatureLevel.neededBy(after.current().spec()));
    ledger.quota().requireRoomToSubmit(app.user(), app.memory().growthWith(after));
    // A promotion leaves the spec as it is. What it changes is what the stable instances run.
    Revision from =
        after.canaries().isEmpty() && after.current().version() == before.current().version()
            ? before.stable()
            : before.current();
    List<String> replaced = replacedServices(from, after.current());
    List<String> lines = SpecChanges.between(from.spec(), proposal.spec());
    SubmitReport reply =
        new SubmitReport(
            app.id(),
            after.current().number(),
            after.current().version(),
            true,
            lines.isEmpty()
                ? replaced.stream()
                    .map(name -> PinnedImages.describeRestart(name, before, after))
                    .toList()
                : lines,
            notes);
    return new Plan(
        reply,
        app.user(),
        proposal.spec(),
        app.queue(),
        after.canaries().isEmpty() ? replaced : replacedServices(after.stable(), after.current()),
        Promotions.canariesOf(after),
        () -> {
          rollouts.record(
              app,
              after.withLastRequest(
                  idempotencyKey == null ? last : new Revisions.Request(idempotencyKey, reply)));
          SecretSharing.record(ledger, app, shared);
        });
  }

  private static List<String> replacedServices(Revision before, Revision after) {
    return before.spec().services().stream()
        .filter(ServiceChanges::wantsInstances)
        .filter(service -> after.spec().service(service.name()).isPresent())
        .filter(service -> before.versionOf(service) != after.versionOf(service))
        .map(ServiceSpec::name)
        .toList();
  }

  private static boolean wantsInstances(ServiceSpec service) {
    return service.instances() > 0 || service.perNode();
  }

  /** A service whose master had nowhere to go would neither be restarted nor reverted. */
  private void requireNodeForMaster(App app, int featureLevel) {
    if (featureLevel > app.featureLevel()
        && ledger.state().nodes().stream()
            .filter(allocator::takesWork)
            .noneMatch(node -> node.profile().version().featureLevel() >= featureLevel)) {
      throw new Refusal(
          Refusal.Kind.CONFLICT,
          "this change needs feature level %d, which no healthy node has; upgrade a node first, and see 'weft nodes'"
              .formatted(featureLevel));
    }
  }

  private void requireMayReplaceInstances(Caller caller, App app) {
    Ownership.requireMember(caller, app.group());
    queueAssignment.requireAccess(caller, app);
    requireServices(app);
  }

  private static void requireServices(App app) {
    if (!app.spec().hasServices()) {
      throw Refusal.invalid(app.id() + " runs tasks, and only services can be changed");
    }
    if (app.hasEnded()) {
      throw new Refusal(Refusal.Kind.CONFLICT, app.id() + " has ended; deploy it again");
    }
  }

  private static void requireSameBus(App app, AppSpec spec) {
    String bus = app.spec().bus();
    if (!Objects.equals(bus, spec.bus())) {
      throw new Refusal(
          Refusal.Kind.CONFLICT,
          "%s has %s, which an update cannot change; keep that, or kill the app first"
              .formatted(app.id(), bus == null ? "a bus of its own" : "the bus '" + bus + "'"));
    }
  }
}
