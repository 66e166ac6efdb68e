package io.weft.engine.apps;

import io.weft.api.AppSpec;
import io.weft.api.Container;
import io.weft.api.ExitCause;
import io.weft.api.Outcome;
import io.weft.api.Refusal;
import io.weft.api.Revision;
import io.weft.api.ServiceSpec;
import io.weft.engine.decision.Ledger;
import io.weft.engine.decision.Lifecycle;
import io.weft.engine.state.App;
import io.weft.engine.state.Entry;
import io.weft.engine.state.Revisions;
import io.weft.protocol.Caller;
import io.weft.protocol.FeatureLevel;
import io.weft.protocol.document.SpecChanges;
import io.weft.protocol.master.MasterEvent;
import io.weft.protocol.report.SubmitReport;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * Decides which revision an app with services should run. The app's master carries the rollout out.
 */
public final class Rollouts {
  private final Ledger ledger;
  private final Lifecycle lifecycle;
  private final Allocator allocator;
  private final QueueAssignment queueAssignment;
  private final AdmissionChecks checks;
  private final PerNodeSlots perNodeSlots;

  public Rollouts(
      Ledger ledger,
      Lifecycle lifecycle,
      Allocator allocator,
      QueueAssignment queueAssignment,
      AdmissionChecks checks) {
    this.checks = checks;
    this.ledger = ledger;
    this.lifecycle = lifecycle;
    this.allocator = allocator;
    this.queueAssignment = queueAssignment;
    this.perNodeSlots = new PerNodeSlots(ledger, lifecycle, allocator);
  }

  public PerNodeSlots perNodeSlots() {
    return perNodeSlots;
  }

  /**
   * Gives each service without an instance count the count that it has in the {@code running} spec.
   */
  static AppSpec withInstanceCounts(AppSpec spec, @Nullable AppSpec running) {
    if (spec.services().stream().noneMatch(ServiceSpec::keepsInstances)) {
      return spec;
    }
    try {
      return spec.withServices(
          spec.services().stream()
              .map(each -> each.withInstancesNear(countOf(each, running)))
              .toList());
    } catch (IllegalArgumentException overALimit) {
      throw Refusal.invalid("with the counts that its services keep, " + overALimit.getMessage());
    }
  }

  private static int countOf(ServiceSpec service, @Nullable AppSpec running) {
    if (running == null || !service.keepsInstances()) {
      return service.instances();
    }
    return running
        .service(service.name())
        .filter(was -> !was.perNode() && !service.perNode())
        .orElse(service)
        .instances();
  }

  Plan planUpdate(
      Caller caller,
      App app,
      AppSpec submitted,
      @Nullable String group,
      @Nullable String idempotencyKey) {
    queueAssignment.requireAccess(caller, app);
    allocator.sizes().check(submitted, app.queue());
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
    return plan(caller, app, idempotencyKey, true, revisions -> revisions.updatedTo(spec));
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
    Revisions scaled;
    try {
      scaled = app.revisions().scaled(service.withInstances(instances));
    } catch (IllegalArgumentException overALimit) {
      throw Refusal.invalid(String.valueOf(overALimit.getMessage()));
    }
    SubmitReport report = plan(caller, app, null, false, revisions -> scaled).carryOut();
    String what = "was scaled to " + instances + (name == null ? "" : " of " + name);
    ledger.events().recordAction(caller, "scaled", app, what, nowMillis);
    return report;
  }

  /** Takes a step of autoscaling. The service's whole range was checked with its spec. */
  public void autoscale(App app, ServiceSpec service, int instances) {
    record(app, app.revisions().scaled(service.withInstances(instances)));
  }

  public SubmitReport rollBack(
      Caller caller, App app, @Nullable String idempotencyKey, long nowMillis) {
    Ownership.requireMember(caller, app.group());
    queueAssignment.requireAccess(caller, app);
    requireServices(app);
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
   * its own, so it is rolled out and given up as an update is.
   */
  public SubmitReport restart(
      Caller caller,
      App app,
      @Nullable String name,
      @Nullable String idempotencyKey,
      long nowMillis) {
    Ownership.requireMember(caller, app.group());
    queueAssignment.requireAccess(caller, app);
    requireServices(app);
    List<ServiceSpec> services = app.spec().services();
    if (name != null && app.spec().service(name).isEmpty()) {
      throw Refusal.invalid(
          "%s has the services %s; name one of them, or none for all"
              .formatted(app.id(), services.stream().map(ServiceSpec::name).toList()));
    }
    List<String> names =
        services.stream()
            .filter(Rollouts::wantsInstances)
            .map(ServiceSpec::name)
            .filter(each -> name == null || each.equals(name))
            .toList();
    SubmitReport report =
        plan(caller, app, idempotencyKey, false, revisions -> revisions.restarted(names))
            .carryOut();
    String what =
        (name == null ? "was" : "had " + name) + " restarted as version " + report.version();
    ledger.events().recordAction(caller, "restarted", app, what, nowMillis);
    return report;
  }

  /**
   * Notes that the master has reached a revision. An outdated revision is ignored, since the master
   * is about to receive the newer one.
   */
  public void accept(App app, int revision) {
    Revisions revisions = app.revisions();
    if (revisions.current().number() == revision && revisions.reachedRevision() != revision) {
      if (revisions.accepted() != null
          && revisions.current().version() != revisions.acceptedVersion()) {
        requireMasterUpToDate(app);
      }
      record(
          app,
          revisions.reached(
              service ->
                  service.perNode()
                      ? !app.slots().of(service.name()).isEmpty()
                      : service.instances() > 0));
    }
  }

  public void reject(App app, int version, String reason, long nowMillis) {
    Revisions revisions = app.revisions();
    if (version != revisions.current().version() || version == revisions.acceptedVersion()) {
      return;
    }
    Outcome failure = Outcome.failed(1, reason);
    if (revisions.accepted() == null) {
      lifecycle.endApp(app, failure, nowMillis);
    } else {
      record(app, revisions.reverted(failure.message()));
      ledger
          .events()
          .record(
              app, "reverted", "gave up version " + version + ": " + failure.message(), nowMillis);
    }
  }

  public static MasterEvent.Revised currentRevision(App app) {
    return new MasterEvent.Revised(app.revisions().current(), app.revisions().acceptedVersion());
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
    if (after.current().spec().equals(before.current().spec())
        && after.current().version() == before.current().version()) {
      return Plan.nothing(
          app,
          new SubmitReport(app.id(), before.current().number(), before.current().version(), false));
    }
    Proposal proposal = new Proposal(caller, app.user(), after.current().spec(), app, !isNewSpec);
    checks.require(proposal);
    Set<String> shared = SecretSharing.sharedBy(proposal, ledger.state());
    requireNodeForMaster(app, FeatureLevel.neededBy(after.current().spec()));
    ledger.quota().requireRoomToSubmit(app.user(), app.memory().growthWith(after));
    List<String> replaced = replacedServices(before.current(), after.current());
    List<String> lines = SpecChanges.between(before.current().spec(), proposal.spec());
    SubmitReport reply =
        new SubmitReport(
            app.id(),
            after.current().number(),
            after.current().version(),
            true,
            lines.isEmpty()
                ? replaced.stream().map(name -> "services." + name + ": restarted").toList()
                : lines);
    return new Plan(
        reply,
        app.user(),
        proposal.spec(),
        app.queue(),
        replaced,
        () -> {
          record(
              app,
              after.withLastRequest(
                  idempotencyKey == null ? last : new Revisions.Request(idempotencyKey, reply)));
          SecretSharing.record(ledger, app, shared);
        });
  }

  private static List<String> replacedServices(Revision before, Revision after) {
    return before.spec().services().stream()
        .filter(Rollouts::wantsInstances)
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

  private void record(App app, Revisions revisions) {
    Integer wanted = revisions.current().spec().priority();
    if (!Objects.equals(wanted, app.spec().priority())) {
      int priority = allocator.policy().priority(app.queue(), wanted);
      ledger.record(new Entry.AppMoved(app.id(), app.queue(), priority), app.id());
    }
    ledger.record(new Entry.AppRevised(app.id(), revisions), app.id());
    // A master on an older node could not read the new spec, so its successor starts elsewhere.
    app.containers()
        .master()
        .filter(master -> !ledger.state().node(master.node()).understands(app))
        .ifPresent(master -> lifecycle.stop(master, ExitCause.DRAINED));
    perNodeSlots.update(app);
    lifecycle.notifyMaster(app, currentRevision(app));
  }

  /**
   * Refuses to accept a version if the master may have missed a failure. The version's trial may
   * have run out on the master's clock while no events could reach the master.
   */
  private void requireMasterUpToDate(App app) {
    if (app.recovery().uncoveredExits().stream()
            .map(app.containers()::get)
            .anyMatch(Container::hasFailed)
        || !app.containers().liveTasks().stream()
            .map(Container::node)
            .allMatch(allocator::isInTouch)) {
      throw new Refusal(
          Refusal.Kind.CONFLICT, "an instance has failed or is out of touch; try again");
    }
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
