package io.weft.engine;

import io.weft.api.AppId;
import io.weft.api.AppSpec;
import io.weft.api.AppState;
import io.weft.api.Placement;
import io.weft.api.Refusal;
import io.weft.api.Resources;
import io.weft.engine.state.App;
import io.weft.engine.state.ClusterState;
import io.weft.engine.state.Entry;
import io.weft.engine.state.Entry.AppSubmitted;
import io.weft.engine.state.MasterSpec;
import io.weft.engine.state.Node;
import io.weft.protocol.Caller;
import io.weft.protocol.report.SubmitReport;
import java.util.BitSet;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Decides which apps and sizes the cluster takes on. */
final class Admission {
  private final Ledger ledger;
  private final ClusterState state;
  private final Placer placer;
  private final Enrolment enrolment;
  private final Rollouts rollouts;
  private final Limits limits;
  private final Tenancy tenancy;

  Admission(
      Ledger ledger,
      Placer placer,
      Enrolment enrolment,
      Rollouts rollouts,
      Tenancy tenancy,
      Limits limits) {
    this.tenancy = tenancy;
    this.rollouts = rollouts;
    this.ledger = ledger;
    this.state = ledger.state();
    this.placer = placer;
    this.enrolment = enrolment;
    this.limits = limits;
  }

  /** Services under the name of their owner's live ones are an update of those. */
  SubmitReport admit(SubmitRequest request, long nowMillis) {
    String key = request.idempotencyKey();
    String user = request.caller().user();
    App earlier = key == null ? null : state.appIndex().findSubmitted(user, key).orElse(null);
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
    Optional<App> running = spec.hasServices() ? liveServices(user, spec.name()) : Optional.empty();
    if (running.isPresent()) {
      enrolment.requireAccess(request.caller(), running.get());
      return update(running.get(), spec, key);
    }
    tenancy.requireFewPending(user);
    if (state.appIndex().liveCount() >= limits.liveApps()) {
      throw new Refusal(
          Refusal.Kind.CONFLICT,
          "the cluster has its limit of "
              + limits.liveApps()
              + " live apps; submit when some have ended");
    }
    String queue = enrolment.queueFor(request);
    MasterSpec master = request.master();
    if (!master.resources().equals(Resources.NONE)) {
      master =
          new MasterSpec(
              master.name(),
              sizeOf("the master", master.resources(), queue, Placement.ANYWHERE, 1));
    }
    if (!master.isExternal()) {
      checkSizes(spec, queue);
    }
    AppId id = state.nextAppId();
    ledger.record(
        new AppSubmitted(
            id,
            user,
            request.caller().groups(),
            queue,
            placer.policy().priority(queue, spec.priority()),
            spec,
            master,
            key,
            nowMillis,
            request.rerunOf()),
        id);
    tenancy.admitted(state.app(id));
    return new SubmitReport(id, 1, 1, true);
  }

  /** Submits an ended app's spec again, for its owner. */
  SubmitReport rerun(
      Caller caller, App app, boolean onlyFailed, @Nullable String key, long nowMillis) {
    if (!app.hasEnded() || app.spec().hasServices() || app.submitted().master().isExternal()) {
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
    if (onlyFailed && outputs.depth(app) >= Limits.RERUNS) {
      throw new Refusal(
          Refusal.Kind.TOO_LARGE,
          "a job's failed tasks may be run again at most " + Limits.RERUNS + " times");
    }
    Caller owner =
        caller.user().equals(app.user())
            ? caller
            : new Caller(app.user(), app.submitted().groups(), Caller.Role.USER);
    return admit(
        new SubmitRequest(
            owner,
            app.spec(),
            MasterSpec.of(app.spec()),
            key,
            onlyFailed
                ? new Entry.Origin(
                    app.id(),
                    outputs.succeeded(app).values().stream().mapToLong(BitSet::cardinality).sum())
                : null),
        nowMillis);
  }

  /** The size that containers get in a queue, unless they could never be granted there. */
  Resources sizeOf(String what, Resources asked, String queue, Placement placement, int count) {
    Resources size;
    try {
      size = placer.policy().round(queue, asked);
    } catch (Refusal refusal) {
      throw new Refusal(refusal.kind(), what + " is refused: " + refusal.getMessage());
    }
    requireSomeNodeFits(what, asked.max(size), placement.labels());
    if (placement.gang() && !state.nodes().isEmpty()) {
      int seats = placer.scheduler().seatsInEmptyCluster(size, placement);
      if (seats < count) {
        throw Refusal.invalid(
            "%s is a gang of %d, and the whole cluster has room for only %d of %s"
                .formatted(what, count, seats, size));
      }
    }
    return size;
  }

  private SubmitReport update(App app, AppSpec spec, @Nullable String key) {
    checkSizes(spec, app.queue());
    return rollouts.update(app, spec, key);
  }

  private void checkSizes(AppSpec spec, String queue) {
    spec.tasks()
        .forEach(
            each ->
                sizeOf(
                    "task '" + each.name() + "'",
                    each.resources(),
                    queue,
                    each.placement(),
                    each.count()));
    spec.services()
        .forEach(
            each ->
                sizeOf(
                    "service '" + each.name() + "'", each.resources(), queue, each.placement(), 1));
  }

  /**
   * A lost node counts, since it may return. Before any node has joined, nothing can be ruled out.
   */
  private void requireSomeNodeFits(String what, Resources size, List<String> labels) {
    Predicate<Node> labelled = node -> node.profile().labels().containsAll(labels);
    if (state.nodes().isEmpty()
        || state.nodes().stream()
            .anyMatch(labelled.and(node -> size.fitsIn(node.profile().capacity())))) {
      return;
    }
    List<Node> candidates = state.nodes().stream().filter(labelled).toList();
    if (candidates.isEmpty()) {
      throw Refusal.invalid(
          what + " needs the labels " + labels + ", which no node has; 'weft nodes' shows theirs");
    }
    Node largest =
        Collections.min(
            candidates,
            Comparator.comparingDouble((Node node) -> size.shareOf(node.profile().capacity()))
                .thenComparingLong(node -> -node.profile().capacity().memoryBytes()));
    throw Refusal.invalid(
        "%s needs %s, which no node can fit: the largest, %s, has %s"
            .formatted(what, size, largest.id(), largest.profile().capacity()));
  }

  private Optional<App> liveServices(String user, String name) {
    return state.appIndex().unsettled().stream()
        .filter(app -> !app.hasEnded() && app.spec().hasServices())
        .filter(app -> app.user().equals(user) && app.spec().name().equals(name))
        .findFirst();
  }
}
