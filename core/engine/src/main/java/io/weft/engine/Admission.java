package io.weft.engine;

import static java.util.Objects.requireNonNull;

import io.weft.api.AppId;
import io.weft.api.AppSpec;
import io.weft.api.Refusal;
import io.weft.api.Resources;
import io.weft.api.scheduler.SchedulingPolicy;
import io.weft.engine.state.App;
import io.weft.engine.state.ClusterState;
import io.weft.engine.state.Entry.AppSubmitted;
import io.weft.engine.state.Node;
import io.weft.protocol.report.SubmitReport;
import java.util.Collections;
import java.util.Comparator;
import java.util.Optional;

/** Decides which apps and sizes the cluster takes on. */
final class Admission {
  private final Ledger ledger;
  private final ClusterState state;
  private final SchedulingPolicy policy;
  private final Rollouts rollouts;
  private final Limits limits;

  Admission(Ledger ledger, SchedulingPolicy policy, Rollouts rollouts, Limits limits) {
    this.rollouts = rollouts;
    this.ledger = ledger;
    this.state = ledger.state();
    this.policy = policy;
    this.limits = limits;
  }

  /** Services under the name of their owner's live ones are an update of those. */
  SubmitReport admit(SubmitRequest request, long nowMillis) {
    String key = request.idempotencyKey();
    App earlier = key == null ? null : state.findSubmitted(request.user(), key).orElse(null);
    if (earlier != null) {
      if (!earlier.submitted().spec().equals(request.spec())) {
        throw new Refusal(
            Refusal.Kind.CONFLICT,
            "this idempotency key already made "
                + earlier.id()
                + " from another spec; use a new key");
      }
      return new SubmitReport(earlier.id(), 1, 1, true);
    }
    AppSpec spec = request.spec();
    spec.services()
        .forEach(each -> requireSomeNodeFits("service '" + each.name() + "'", each.resources()));
    Optional<App> running =
        spec.hasServices() ? liveServices(request.user(), spec.name()) : Optional.empty();
    if (running.isPresent()) {
      return rollouts.update(running.get(), spec, key);
    }
    if (state.apps().size() - state.endedApps().size() >= limits.liveApps()) {
      throw new Refusal(
          Refusal.Kind.CONFLICT,
          "the cluster has its limit of "
              + limits.liveApps()
              + " live apps; submit when some have ended");
    }
    requireSomeNodeFits("the master", request.master().resources());
    request
        .spec()
        .tasks()
        .forEach(task -> requireSomeNodeFits("task '" + task.name() + "'", task.resources()));
    AppId id = state.nextAppId();
    ledger.record(
        new AppSubmitted(
            id,
            request.user(),
            request.groups(),
            queueFor(request),
            request.spec(),
            request.master(),
            key,
            nowMillis),
        id);
    return new SubmitReport(id, 1, 1, true);
  }

  /**
   * A lost node counts, since it may return. Before any node has joined, nothing can be ruled out.
   */
  void requireSomeNodeFits(String what, Resources size) {
    if (state.nodes().isEmpty()
        || state.nodes().stream().anyMatch(node -> size.fitsIn(node.profile().capacity()))) {
      return;
    }
    Node largest =
        Collections.min(
            state.nodes(),
            Comparator.comparingDouble((Node node) -> size.shareOf(node.profile().capacity()))
                .thenComparingLong(node -> -node.profile().capacity().memoryBytes()));
    throw Refusal.invalid(
        "%s needs %s, which no node can fit: the largest, %s, has %s"
            .formatted(what, size, largest.id(), largest.profile().capacity()));
  }

  private Optional<App> liveServices(String user, String name) {
    return state.apps().stream()
        .filter(app -> !app.hasEnded() && app.spec().hasServices())
        .filter(app -> app.user().equals(user) && app.spec().name().equals(name))
        .findFirst();
  }

  private String queueFor(SubmitRequest request) {
    try {
      return requireNonNull(policy.admit(request), "it named no queue");
    } catch (Refusal refusal) {
      throw refusal;
    } catch (RuntimeException | LinkageError e) {
      throw Refusal.failed("the scheduler plugin failed to admit the app: " + e);
    }
  }
}
