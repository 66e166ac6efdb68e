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
import io.weft.protocol.report.SubmitReport;
import java.util.BitSet;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Decides which apps the cluster accepts. */
public final class Admission {
  private final Ledger ledger;
  private final ClusterState state;
  private final Allocator allocator;
  private final QueueAssignment queueAssignment;
  private final Rollouts rollouts;
  private final EngineLimits limits;
  private final AdmissionChecks checks;
  private final TenantManager tenants;

  public Admission(
      Ledger ledger,
      Allocator allocator,
      QueueAssignment queueAssignment,
      Rollouts rollouts,
      TenantManager tenants,
      AdmissionChecks checks,
      EngineLimits limits) {
    this.checks = checks;
    this.tenants = tenants;
    this.rollouts = rollouts;
    this.ledger = ledger;
    this.state = ledger.state();
    this.allocator = allocator;

    this.queueAssignment = queueAssignment;
    this.limits = limits;
  }

  /**
   * Admits a new app. If the user has a live app with services under the same name, a spec with
   * services updates that app instead.
   */
  public SubmitReport submit(SubmitRequest request, long nowMillis) {
    SubmitReport report = admit(request, nowMillis);
    App app = state.app(report.id());
    boolean isNew = report.revision() == 1;
    String what =
        isNew ? "was submitted to " + app.queue() : "was updated to version " + report.version();
    ledger
        .events()
        .recordAction(request.caller(), isNew ? "submitted" : "updated", app, what, nowMillis);
    return report;
  }

  private SubmitReport admit(SubmitRequest request, long nowMillis) {
    String key = request.idempotencyKey();
    String user = request.caller().user();
    App earlier = key == null ? null : state.appIndex().findSubmitted(user, key).orElse(null);
    AppSpec spec = Rollouts.withInstanceCounts(request.spec(), null);
    if (earlier != null) {
      if (!earlier.submitted().spec().equals(spec)) {
        throw new Refusal(
            Refusal.Kind.CONFLICT,
            "this idempotency key already made "
                + earlier.id()
                + " from another spec; use a new key");
      }
      return new SubmitReport(earlier.id(), 1, 1, true);
    }
    FeatureLevel.requireInForce(spec, state.featureLevel());
    if (spec.group() != null && !request.caller().mayActFor(spec.group())) {
      throw new Refusal(Refusal.Kind.FORBIDDEN, user + " is not in the group " + spec.group());
    }
    Optional<App> running = spec.hasServices() ? liveServices(user, spec.name()) : Optional.empty();
    if (running.isPresent()) {
      return rollouts.update(request.caller(), running.get(), request.spec(), key);
    }
    tenants.requireFewPending(user);
    if (state.appIndex().liveCount() >= limits.liveApps()) {
      throw new Refusal(
          Refusal.Kind.CONFLICT,
          "the cluster has its limit of "
              + limits.liveApps()
              + " live apps; submit when some have ended");
    }
    checks.require(new Proposal(request.caller(), user, spec, null));
    String queue = queueAssignment.queueFor(request);
    MasterSpec master = request.master();
    if (!master.resources().equals(Resources.NONE)) {
      master = new MasterSpec(master.name(), allocator.sizes().ofMaster(master.resources(), queue));
    }
    if (!master.isExternal()) {
      allocator.sizes().check(spec, queue);
    }
    AppId id = state.nextAppId();
    AppSubmitted submitted =
        new AppSubmitted(
            id,
            user,
            request.caller().groups(),
            queue,
            allocator.policy().priority(queue, spec.priority()),
            spec,
            master,
            key,
            nowMillis,
            request.rerunOf());
    ledger.quota().requireRoomToSubmit(user, MemoryCosts.ofApp(submitted, state.appIndex()));
    ledger.record(submitted, id);
    tenants.onAdmitted(state.app(id));
    rollouts.perNodeSlots().update(state.app(id));
    return new SubmitReport(id, 1, 1, true);
  }

  /** Submits an ended app's spec again, for its owner. */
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
    Caller owner =
        caller.user().equals(app.user())
            ? caller
            : new Caller(app.user(), app.submitted().groups(), Caller.Role.USER);
    Entry.Origin origin =
        onlyFailed
            ? new Entry.Origin(
                app.id(),
                outputs.succeeded(app).values().stream().mapToLong(BitSet::cardinality).sum())
            : null;
    SubmitReport report =
        admit(
            new SubmitRequest(owner, app.spec(), MasterSpec.of(app.spec()), key, origin),
            nowMillis);
    String what = "was submitted as a rerun of " + app.id();
    ledger.events().recordAction(caller, "submitted", state.app(report.id()), what, nowMillis);
    return report;
  }

  private Optional<App> liveServices(String user, String name) {
    return state.appIndex().unsettled().stream()
        .filter(app -> !app.hasEnded() && app.spec().hasServices())
        .filter(app -> app.user().equals(user) && app.spec().name().equals(name))
        .findFirst();
  }
}
