package io.weft.engine.scheduling;

import static java.util.stream.Collectors.joining;

import io.weft.api.Durations;
import io.weft.api.Placement;
import io.weft.api.Reason;
import io.weft.api.Resources;
import io.weft.engine.state.Asks;
import io.weft.engine.state.Node;
import io.weft.engine.state.NodeNeeds;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Says why an app's asks wait. It repeats the checks that placement makes, in the same order, so
 * placement need not record anything.
 */
final class Explainer {
  private static final int MAX_ASKS = 100;

  private final SchedulerContext context;
  private final Preemptor preemptor;

  Explainer(SchedulerContext context, Preemptor preemptor) {
    this.context = context;
    this.preemptor = preemptor;
  }

  List<Reason> explain(SchedulerApp app, long nowMillis) {
    if (app.state.hasEnded()) {
      return List.of();
    }
    if (!app.running) {
      SchedulerQueue full = SchedulerApps.fullQueueOf(app);
      return List.of(
          new Reason(
              "running-apps",
              app.id()
                  + " has not started, because "
                  + (full == null
                      ? "%s already runs %d of at most %d apps"
                          .formatted(
                              app.user(),
                              context.apps.runningOf(app.user()),
                              context.policy.maxRunningApps(app.user()))
                      : "the queue %s already runs %d of at most %d apps"
                          .formatted(
                              full.path(), full.usage.runningApps, full.rules.maxRunningApps()))));
    }
    List<Reason> reasons = new ArrayList<>();
    for (PendingRequest request : app.requests) {
      Reason cause = reasons.size() < MAX_ASKS ? cause(request, nowMillis) : null;
      if (cause != null) {
        subjects(request)
            .limit(MAX_ASKS - reasons.size())
            .forEach(
                subject ->
                    reasons.add(
                        new Reason(cause.code(), subject + ", because " + cause.message())));
      }
    }
    app.unasked.stream()
        .limit(MAX_ASKS - reasons.size())
        .forEach(request -> reasons.add(whyNotReplaced(request)));
    app.state.asks().paused().stream()
        .limit(MAX_ASKS - reasons.size())
        .forEach(ask -> reasons.add(pause(ask, nowMillis)));
    return reasons;
  }

  Optional<String> obstacle(SchedulerApp app) {
    return Stream.concat(app.requests.stream(), app.unasked.stream())
        .filter(PendingRequest::isConstrained)
        .limit(MAX_ASKS)
        .flatMap(
            request ->
                obstacle(request)
                    .map(cause -> request.task() + " waits, because " + cause.message())
                    .stream())
        .findFirst();
  }

  /** What is free in the cluster and within the maximums of all the app's queues. */
  Resources headroom(SchedulerApp app) {
    Resources free = context.nodes.capacity().minus(context.queues.root.allocated());
    return app.queue.upwards.stream()
        .map(SchedulerQueue::headroom)
        .filter(Objects::nonNull)
        .reduce(free, Resources::min)
        .max(Resources.NONE);
  }

  private Optional<Reason> obstacle(PendingRequest request) {
    return InstanceConstraints.of(request, context).obstacle(request.shape, context.nodes);
  }

  private Reason whyNotReplaced(PendingRequest successor) {
    Reason cause =
        obstacle(successor)
            .orElse(
                new Reason(
                    "no-room", "there is no room for a successor of " + successor.shape.size()));
    return new Reason(
        cause.code(), successor.task() + " is not replaced yet, because " + cause.message());
  }

  private static Reason pause(Asks.Progress ask, long nowMillis) {
    return new Reason(
        "retry-delay",
        "%s pauses for %s more before attempt %d"
            .formatted(nameOf(ask), until(ask.dueMillis(), nowMillis), ask.nextTask().attempt()));
  }

  private static String nameOf(Asks.Progress ask) {
    return ask.ask().count() == 1 ? ask.nextTask().toString() : ask.nextTask().name();
  }

  /** One sentence opening for each ask that the pending request stands for. */
  private static Stream<String> subjects(PendingRequest request) {
    Asks.Progress head = request.ask;
    if (head == null) {
      return Stream.of("the master waits for a container");
    }
    return head.sameKind()
        .map(
            ask ->
                "%s waits for %s of %s"
                    .formatted(
                        nameOf(ask),
                        request.placement().gang()
                            ? "a gang of " + count(ask.left(), "container")
                            : count(ask.left(), "container"),
                        ask.size()));
  }

  private Reason cause(PendingRequest request, long nowMillis) {
    Optional<Reason> obstacle = obstacle(request);
    if (obstacle.isPresent()) {
      return obstacle.get();
    }
    List<SchedulerNode> suitable = new ArrayList<>();
    context.nodes.visit(null, node -> !node.fitsWhenEmpty(request.shape) || suitable.add(node));
    if (suitable.isEmpty()) {
      return withLacks(noNode(request), request.shape);
    }
    return preemption(request, nowMillis)
        .or(() -> limit(request))
        .or(() -> reservation(request))
        .orElseGet(() -> withLacks(shortage(request, suitable, nowMillis), request.shape));
  }

  private Reason noNode(PendingRequest request) {
    NodeNeeds needs = request.shape.needs();
    boolean lacksLevel =
        context.state.nodes().stream().anyMatch(node -> !node.understands(request.app.state));
    boolean lacksUser =
        needs.user() != null
            && context.state.nodes().stream()
                .anyMatch(node -> !node.profile().abilities().takesWorkOf(request.app.user()));
    return new Reason(
        "no-node",
        "none of the %s is healthy%s%s%s%s%s and large enough"
            .formatted(
                count(context.nodes.count(), "node"),
                needs.labels().isEmpty()
                    ? ""
                    : ", labelled " + String.join(" and ", needs.labels()),
                lacksLevel ? ", at feature level " + needs.featureLevel() : "",
                needs.minJava() == 0 ? "" : ", equipped with Java " + needs.minJava(),
                needs.image() ? ", able to run images" : "",
                lacksUser ? ", open to " + request.app.user() : ""));
  }

  /** Adds the nodes that only their abilities rule out, which a user may see standing idle. */
  private Reason withLacks(Reason reason, Shape shape) {
    NodeNeeds others = shape.needs().withoutAbilities();
    String lacks =
        shape
            .needs()
            .lacksOf(
                context.state.nodes().stream()
                    .filter(node -> !node.isLost())
                    .map(Node::profile)
                    .filter(node -> others.areMetBy(node) && shape.size().fitsIn(node.capacity())));
    return lacks.isEmpty() ? reason : new Reason(reason.code(), reason.message() + "; " + lacks);
  }

  private Optional<Reason> preemption(PendingRequest request, long nowMillis) {
    int containers =
        preemptor.targets().stream()
            .filter(target -> target.request().equals(request))
            .mapToInt(target -> target.nodes().size())
            .sum();
    return containers == 0
        ? Optional.empty()
        : Optional.of(
            new Reason(
                "preempting",
                "other queues are giving back room for %d, within %s"
                    .formatted(containers, until(preemptor.lastDeadlineMillis(), nowMillis))));
  }

  private Optional<Reason> limit(PendingRequest request) {
    Resources size = request.shape.size();
    for (SchedulerQueue queue : request.app.queue.upwards) {
      if (!queue.hasHeadroomFor(size.times(request.gangSize()))) {
        return Optional.of(
            new Reason(
                "queue-maximum",
                "the queue %s holds %s of its maximum of %s"
                    .formatted(
                        queue.path(), queue.allocated(), queue.rules.maximum().orElseThrow())));
      }
      if (request.shape.master() && !queue.isWithinMasterLimit(size)) {
        return Optional.of(
            new Reason(
                "master-limit",
                "the masters in %s hold %s of their limit of %s"
                    .formatted(queue.path(), queue.usage.masters.value(), queue.masterLimit())));
      }
    }
    SchedulerQueue leaf = request.app.queue;
    String user = request.app.user();
    return context.queues.allows(request)
        ? Optional.empty()
        : Optional.of(
            new Reason(
                "user-limit",
                "%s holds %s in %s, where one user's limit is %s"
                    .formatted(
                        user,
                        leaf.queueUser(user).allocated(),
                        leaf.path(),
                        context.policy.userLimit(leaf, user, Resources.NONE))));
  }

  private Optional<Reason> reservation(PendingRequest request) {
    List<SchedulerNode> reserved =
        context.reservations.all().stream()
            .filter(each -> each.request.equals(request))
            .flatMap(each -> each.nodes.stream())
            .toList();
    return reserved.isEmpty()
        ? Optional.empty()
        : Optional.of(
            new Reason(
                "reserving",
                "it is collecting room on %s as containers end, with %s free so far"
                    .formatted(
                        reserved.size() == 1
                            ? reserved.get(0).id()
                            : count(reserved.size(), "node"),
                        reserved.stream()
                            .map(Explainer::free)
                            .reduce(Resources.NONE, Resources::plus))));
  }

  /** The reason when no limit stands in the way, and the nodes themselves are the obstacle. */
  private Reason shortage(PendingRequest request, List<SchedulerNode> suitable, long nowMillis) {
    AntiAffinity antiAffinity = new AntiAffinity(request, context);
    List<SchedulerNode> allowed = suitable.stream().filter(antiAffinity::allows).toList();
    if (allowed.isEmpty()) {
      return new Reason(
          "spread",
          "it runs %s, which rules out all %s that it fits"
              .formatted(request.spread(), count(suitable.size(), "node")));
    }
    int fitting =
        allowed.stream()
            .mapToInt(
                node ->
                    Math.min(
                        request.isExclusive() ? 1 : request.gangSize(),
                        request.shape.timesIn(node.available())))
            .sum();
    if (fitting > 0
        && context.selector.locality(request, nowMillis) != NodeSelector.Locality.ANYWHERE) {
      return new Reason(
          "locality",
          "it holds out for %s for up to %s more"
              .formatted(
                  preferences(request.placement()),
                  until(context.selector.goesAnywhereAtMillis(request, nowMillis), nowMillis)));
    }
    if (fitting > 0) {
      return request.gangSize() > 1
          ? new Reason(
              "gang",
              "there is room for only %d at once"
                  .formatted(Math.min(fitting, request.gangSize() - 1)))
          : new Reason(
              "turn",
              "others are being served first, and there is room on %s"
                  .formatted(count(fitting, "node")));
    }
    SchedulerNode best =
        Collections.max(
            allowed,
            Comparator.comparingInt((SchedulerNode node) -> request.shape.timesIn(node.node.free()))
                .thenComparingDouble(node -> -node.load));
    return lackOfRoom(request, best, antiAffinity.constraints);
  }

  private Reason lackOfRoom(
      PendingRequest request, SchedulerNode best, InstanceConstraints constraints) {
    Reservation other = best.reservation;
    if (request.shape.size().fitsIn(best.node.free())) {
      return new Reason(
          "reserved",
          "the %s free on %s is kept for %s"
              .formatted(
                  free(best),
                  best.id(),
                  !best.held.all().equals(Resources.NONE)
                      ? "a service's next instance"
                      : other == null ? "a queue below its share" : other.request.app.id()));
    }
    SchedulerQueue queue = request.app.queue;
    return constraints
        .lackOfRoom(free(best))
        .orElse(
            new Reason(
                "no-room",
                "the emptiest node, %s, has only %s free; the queue %s holds %s, and its fair share is %s"
                    .formatted(
                        best.id(),
                        free(best),
                        queue.path(),
                        queue.allocated(),
                        context.queues.fairShares().of(queue))));
  }

  private static String preferences(Placement placement) {
    String preferred =
        Stream.concat(placement.nodes().stream(), placement.racks().stream())
            .collect(joining(" or "));
    return preferred.isEmpty()
        ? "a node other than " + String.join(" and ", placement.avoid())
        : preferred;
  }

  private static Resources free(SchedulerNode node) {
    return node.node.free().max(Resources.NONE);
  }

  private static String count(int count, String noun) {
    return count + " " + noun + (count == 1 ? "" : "s");
  }

  private static String until(long atMillis, long nowMillis) {
    return Durations.format(Duration.ofMillis(Math.max(0, atMillis - nowMillis)));
  }
}
