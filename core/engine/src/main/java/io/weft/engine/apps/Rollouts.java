package io.weft.engine.apps;

import io.weft.api.Canaries;
import io.weft.api.Container;
import io.weft.api.ExitCause;
import io.weft.api.Outcome;
import io.weft.api.Refusal;
import io.weft.api.ServiceSpec;
import io.weft.engine.decision.Ledger;
import io.weft.engine.decision.Lifecycle;
import io.weft.engine.state.App;
import io.weft.engine.state.Entry;
import io.weft.engine.state.Revisions;
import io.weft.protocol.master.MasterEvent;
import java.util.Objects;
import java.util.Optional;

/**
 * Puts revisions in force, and accepts or reverts them as they turn out. The app's master starts
 * and stops the instances.
 */
public final class Rollouts {
  private final Ledger ledger;
  private final Lifecycle lifecycle;
  private final Allocator allocator;
  private final PerNodeSlots perNodeSlots;

  public Rollouts(Ledger ledger, Lifecycle lifecycle, Allocator allocator) {
    this.ledger = ledger;
    this.lifecycle = lifecycle;
    this.allocator = allocator;
    this.perNodeSlots = new PerNodeSlots(ledger, lifecycle, allocator);
  }

  public PerNodeSlots perNodeSlots() {
    return perNodeSlots;
  }

  /** Takes a step of autoscaling. The service's whole range was checked with its spec. */
  public void autoscale(App app, ServiceSpec service, int instances) {
    record(app, app.revisions().autoscaled(service.withInstances(instances)));
  }

  /**
   * Notes that the master has reached a revision. An outdated revision is ignored, since the master
   * is about to receive the newer one.
   */
  public void accept(App app, int revision, long nowMillis) {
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
      if (revisions.canaries().filter(canaries -> !canaries.ready()).isPresent()) {
        String what =
            "has the canaries of version %d ready, and waits for its promotion"
                .formatted(revisions.current().version());
        ledger.events().record(app, "canary-ready", what, nowMillis);
      }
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
      revert(app, revisions.reverted(failure.message()), nowMillis);
      ledger
          .events()
          .record(
              app, "reverted", "gave up version " + version + ": " + failure.message(), nowMillis);
    }
  }

  public static MasterEvent.Revised currentRevision(App app) {
    Revisions revisions = app.revisions();
    Optional<Canaries> canaries = revisions.canaries();
    return new MasterEvent.Revised(
        revisions.current(),
        revisions.acceptedVersion(),
        canaries.map(Canaries::stable).orElse(null),
        canaries.filter(Canaries::ready).isPresent());
  }

  void record(App app, Revisions revisions) {
    updatePriority(app, revisions);
    putInForce(app, revisions);
  }

  /** Nobody could be told of a refusal here, so the app then keeps the priority that it has. */
  private void revert(App app, Revisions revisions, long nowMillis) {
    try {
      updatePriority(app, revisions);
    } catch (Refusal byTheScheduler) {
      ledger
          .events()
          .record(
              app, "prioritized", "keeps its priority: " + byTheScheduler.getMessage(), nowMillis);
    }
    putInForce(app, revisions);
  }

  private void updatePriority(App app, Revisions revisions) {
    Integer wanted = revisions.current().spec().priority();
    if (!Objects.equals(wanted, app.spec().priority())) {
      int priority = allocator.policy().priority(app.queue(), wanted);
      ledger.record(new Entry.AppMoved(app.id(), app.queue(), priority), app.id());
    }
  }

  private void putInForce(App app, Revisions revisions) {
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
}
