package io.weft.engine.apps;

import io.weft.api.AppId;
import io.weft.api.AppSpec;
import io.weft.api.AppState;
import io.weft.api.Refusal;
import io.weft.api.Resources;
import io.weft.engine.decision.EngineLimits;
import io.weft.engine.decision.Ledger;
import io.weft.engine.state.App;
import io.weft.engine.state.ClusterState;
import io.weft.engine.state.Entry;
import io.weft.engine.state.Entry.AppSubmitted;
import io.weft.engine.state.MasterSpec;
import io.weft.engine.state.MemoryCosts;
import io.weft.engine.tenants.TenantManager;
import io.weft.protocol.Caller;
import io.weft.protocol.FeatureLevel;
import io.weft.protocol.report.DryRunReport;
import io.weft.protocol.report.SubmitReport;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Decides which apps the cluster accepts. */
public final class Admission {
  private final Ledger ledger;
  private final ClusterState state;
  private final Allocator allocator;
  private final QueueAssignment queueAssignment;
  private final ServiceChanges changes;
  private final EngineLimits limits;
  private final AdmissionChecks checks;
  private final Ownership ownership;
  private final TenantManager tenants;

  public Admission(
      Ledger ledger,
      Allocator allocator,
      QueueAssignment queueAssignment,
      ServiceChanges changes,
      TenantManager tenants,
      AdmissionChecks checks,
      EngineLimits limits) {
    this.checks = checks;
    this.ownership = new Ownership(ledger.state());
    this.tenants = tenants;
    this.changes = changes;
    this.ledger = ledger;
    this.state = ledger.state();
    this.allocator = allocator;

    this.queueAssignment = queueAssignment;
    this.limits = limits;
  }

  /**
   * Admits a new app. If the user or a group of theirs has a live app with services under the same
   * name, a spec with services updates that app instead.
   */
  public SubmitReport submit(SubmitRequest request, long nowMillis) {
    if (request.spec().schedule() != null) {
      throw Refusal.invalid("a spec with 'schedule' makes a schedule, and no app");
    }
    SubmitReport report = plan(request, nowMillis).carryOut();
    App app = state.app(report.id());
    boolean isNew = report.revision() == 1;
    String what =
        isNew ? "was submitted to " + app.queue() : "was updated to version " + report.version();
    ledger
        .events()
        .recordAction(request.caller(), isNew ? "submitted" : "updated", app, what, nowMillis);
    return report;
  }

  /**
   * Checks a schedule's spec as for a run, but not whether the cluster has room for one just now.
   *
   * @param knownQueue the queue of its runs, or null to ask the scheduler
   * @return that queue
   */
  public String checkRuns(Caller owner, AppSpec spec, @Nullable String knownQueue) {
    Ownership.requireMember(owner, spec.group());
    FeatureLevel.requireInForce(spec, state.featureLevel());
    Proposal proposal = new Proposal(owner, owner.user(), spec, null, false);
    checks.require(proposal);
    String queue = knownQueue == null ? queueAssignment.queueFor(proposal) : knownQueue;
    allocator.sizes().check(owner.user(), spec, queue);
    return queue;
  }

  /** Admits a run of a schedule. The caller records the event. */
  public App admitRun(SubmitRequest run, long nowMillis) {
    return state.app(plan(run, nowMillis).carryOut().id());
  }

  /** Runs every check of {@link #submit} and says what it would do, but changes nothing. */
  public DryRunReport dryRun(SubmitRequest request, long nowMillis) {
    Plan plan = plan(request, nowMillis);
    SubmitReport reply = plan.reply();
    return new DryRunReport(
        state.findApp(reply.id()).map(App::id).orElse(null),
        plan.spec().name(),
        plan.owner(),
        plan.spec().group(),
        plan.queue(),
        reply.changed(),
        reply.changes(),
        plan.replaced(),
        plan.canaries(),
        List.of(),
        reply.notes());
  }

  private Plan plan(SubmitRequest request, long nowMillis) {
    return plan(request, ownership.holderFor(request.caller(), request.spec()), false, nowMillis);
  }

  private Plan plan(
      SubmitRequest request, Ownership.Holder holder, boolean isRerun, long nowMillis) {
    String key = request.idempotencyKey();
    String user = holder.owner();
    App earlier = key == null ? null : state.appIndex().findSubmitted(user, key).orElse(null);
    AppSpec spec =
        ServiceChanges.withInstanceCounts(request.spec(), null).withGroup(holder.group());
    if (earlier != null) {
      if (!earlier.submitted().spec().withGroup(holder.group()).equals(spec)) {
        throw new Refusal(
            Refusal.Kind.CONFLICT,
            "this idempotency key already made "
                + earlier.id()
                + " from another spec; use a new key");
      }
      return Plan.nothing(earlier, new SubmitReport(earlier.id(), 1, 1, true));
    }
    FeatureLevel.requireInForce(spec, state.featureLevel());
    TaskInput.requireNode(spec, state);
    Proposal proposal = new Proposal(request.caller(), user, spec, holder.app(), isRerun);
    App running = proposal.updated();
    return running == null
        ? planNewApp(request, proposal, nowMillis)
        : changes.planUpdate(request.caller(), running, request.spec(), holder.group(), key);
  }

  private Plan planNewApp(SubmitRequest request, Proposal proposal, long nowMillis) {
    String user = proposal.owner();
    AppSpec spec = proposal.spec();
    tenants.requireFewPending(user);
    if (state.appIndex().liveCount() >= limits.liveApps()) {
      throw new Refusal(
          Refusal.Kind.CONFLICT,
          "the cluster has its limit of "
              + limits.liveApps()
              + " live apps; submit when some have ended");
    }
    checks.require(proposal);
    String queue = queueAssignment.queueFor(proposal);
    MasterSpec master = request.master();
    if (!master.resources().equals(Resources.NONE)) {
      master = new MasterSpec(master.name(), allocator.sizes().ofMaster(master.resources(), queue));
    }
    if (!master.isExternal()) {
      allocator.sizes().check(user, spec, queue);
    }
    AppId id = state.nextAppId();
    AppSubmitted submitted =
        new AppSubmitted(
            id,
            user,
            proposal.ownersGroups(),
            queue,
            allocator.policy().priority(queue, spec.priority()),
            spec,
            master,
            request.idempotencyKey(),
            nowMillis,
            request.rerunOf(),
            request.scheduled());
    ledger.quota().requireRoomToSubmit(user, MemoryCosts.ofApp(submitted, state.appIndex()));
    Set<String> shared = SecretSharing.sharedBy(proposal, state);
    return new Plan(
        new SubmitReport(id, 1, 1, true),
        user,
        spec,
        queue,
        List.of(),
        Map.of(),
        () -> {
          ledger.record(submitted, id);
          SecretSharing.record(ledger, state.app(id), shared);
          tenants.onAdmitted(state.app(id));
          changes.onAdmitted(state.app(id));
        });
  }

  /** Submits an ended app's spec again, for its owner. The reply's changes say what runs. */
  public SubmitReport rerun(
      Caller caller, App app, boolean onlyFailed, @Nullable String key, long nowMillis) {
    if (!app.hasEnded()
        || app.spec().hasServices()
        || app.isProxy()
        || app.submitted().master().isExternal()) {
      throw new Refusal(
          Refusal.Kind.CONFLICT,
          app.id()
              + (app.hasEnded()
                  ? " is no job; start it as before"
                  : " has not ended; wait for it, or kill it"));
    }
    if (onlyFailed && (app.spec().tasks().isEmpty() || app.state() == AppState.SUCCEEDED)) {
      throw new Refusal(
          Refusal.Kind.CONFLICT,
          app.id()
              + (app.spec().tasks().isEmpty()
                  ? " has a master of its own, so it can only be run again whole"
                  : " has succeeded"));
    }
    Outputs outputs = new Outputs(state);
    if (onlyFailed && outputs.depth(app) >= EngineLimits.RERUNS) {
      throw new Refusal(
          Refusal.Kind.TOO_LARGE,
          "a job's failed tasks may be run again at most " + EngineLimits.RERUNS + " times");
    }
    Ownership.requireMember(caller, app.group());
    Entry.ScheduledRun scheduled =
        app.scheduledTime() == null ? null : new Entry.ScheduledRun(app.scheduledTime(), true);
    RerunScope scope = new RerunScope(outputs, app, onlyFailed);
    SubmitReport report =
        plan(
                new SubmitRequest(
                    caller,
                    TaskInput.specToRerun(app),
                    MasterSpec.of(app.spec()),
                    key,
                    scope.origin(),
                    scheduled),
                new Ownership.Holder(app.user(), app.group(), app, false),
                true,
                nowMillis)
            .carryOut();
    String what = "was submitted as a rerun of " + app.id();
    ledger.events().recordAction(caller, "submitted", state.app(report.id()), what, nowMillis);
    return new SubmitReport(
        report.id(),
        report.revision(),
        report.version(),
        true,
        scope.describe(),
        PinnedImages.notesOnRerun(app));
  }
}
