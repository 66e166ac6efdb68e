package io.weft.masters.service;

import io.vertx.core.buffer.Buffer;
import io.weft.api.Canaries;
import io.weft.api.Container;
import io.weft.api.Exit;
import io.weft.api.Refusal;
import io.weft.api.Revision;
import io.weft.api.Upstream;
import io.weft.sdk.Attempt;
import io.weft.sdk.MasterVerticle;
import java.util.Map;
import java.util.Set;

/** Runs a spec's services. The rules are in {@link ServicePlan}. */
final class ServiceMaster extends MasterVerticle {
  private ServicePlan plan;
  private boolean reconcileIsDue;
  private boolean exitsAreUnsaved;
  private long timer = -1;

  @Override
  protected void onStart(Attempt attempt) {
    plan = new ServicePlan(attempt.number());
    attempt.checkpoint().ifPresent(saved -> plan.restore(saved.getBytes()));
    attempt.waitingAsks().forEach((key, task) -> plan.adoptAsk(key, task, uptimeMillis()));
  }

  @Override
  protected void onRevision(Revision revision, int acceptedVersion) {
    plan.want(revision, acceptedVersion);
    reconcileSoon();
  }

  @Override
  protected void onCanaries(Canaries canaries) {
    plan.want(canaries);
    reconcileSoon();
  }

  @Override
  protected void onChange(Container container) {
    plan.changed(container, uptimeMillis());
    reconcileSoon();
  }

  @Override
  protected void onNodeSlots(Map<String, Map<Integer, String>> byService) {
    plan.nodeSlots(byService);
    reconcileSoon();
  }

  @Override
  protected void onDraining(Set<String> nodes) {
    plan.draining(nodes);
    reconcileSoon();
  }

  @Override
  protected void onUpstreams(Set<Upstream> available) {
    plan.upstreams(available);
    reconcileSoon();
  }

  @Override
  protected void onExit(Container container, Exit exit) {
    plan.ended(container, uptimeMillis());
    exitsAreUnsaved = true;
    reconcileSoon();
  }

  /**
   * Does not end the app for a refused instance. The plan learns of the refusal from the ask's
   * future.
   */
  @Override
  protected void onRefusal(Refusal refusal) {}

  /**
   * Reconciles on the next turn of the event loop at the earliest, so that all events that arrive
   * together are seen together, such as a new master's first view of its app.
   */
  private void reconcileSoon() {
    if (reconcileIsDue) {
      return;
    }
    reconcileIsDue = true;
    long pauseMillis = plan.pauseMillis(uptimeMillis());
    if (pauseMillis > 0) {
      vertx.setTimer(pauseMillis, due -> reconcile());
    } else {
      context.runOnContext(later -> reconcile());
    }
  }

  private void reconcile() {
    reconcileIsDue = false;
    long now = uptimeMillis();
    plan.reconcile(now).forEach(this::execute);
    if (exitsAreUnsaved) {
      exitsAreUnsaved = false;
      checkpoint(Buffer.buffer(plan.save()));
    }
    vertx.cancelTimer(timer);
    plan.nextReconcileMillis()
        .ifPresent(due -> timer = vertx.setTimer(Math.max(1, due - now), fired -> reconcileSoon()));
  }

  private void execute(Step step) {
    if (step instanceof Step.Start start) {
      ask(start.ask())
          .onFailure(
              refusal -> {
                plan.refused(start.ask(), String.valueOf(refusal.getMessage()), uptimeMillis());
                reconcileSoon();
              });
    } else if (step instanceof Step.Cancel cancel) {
      cancel(cancel.askKey())
          .onSuccess(
              done -> {
                plan.cancelled(cancel.askKey());
                reconcileSoon();
              });
    } else if (step instanceof Step.Retire retire) {
      retire(retire.instance().id())
          .onComplete(
              answered -> {
                plan.retirementAnswered(retire.instance(), uptimeMillis());
                reconcileSoon();
              });
    } else if (step instanceof Step.Accept accept) {
      accept(accept.revision())
          .onFailure(
              refusal -> {
                plan.acceptanceRefused(uptimeMillis());
                reconcileSoon();
              });
    } else if (step instanceof Step.Reject reject) {
      reject(reject.revision(), reject.reason());
    }
  }
}
